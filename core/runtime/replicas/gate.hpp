#pragma once

#include <string>

#include "core/operators/repartition.hpp"

namespace frun {

/// Where rows leave one stage of a circuit, and where those of all replicas enter a later one.
struct Gate {
  size_t from_stage = 0;
  size_t to_stage = 0;
  Repartition* departure = nullptr;
  /// Takes the blocks that are no summaries.
  Operator* arrival = nullptr;
  /// Only before a table's state.
  std::optional<size_t> table;
};

}  // namespace frun
