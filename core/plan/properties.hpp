#pragma once

#include <vector>

#include "core/plan/node.hpp"

namespace frun {

/// What follows from the node's operation and its inputs' properties. Unique keys are sorted
/// sets, the smallest first, and only the first few are kept.
NodeProperties infer_properties(const Node& node);

/// The properties of the given columns of rows that have `properties`.
NodeProperties select_properties(const NodeProperties& properties,
                                 const std::vector<size_t>& columns);

/// Whether `columns` include a unique key.
bool is_unique_on(const Node& node, std::vector<size_t> columns);

/// The smallest unique key among the first `width` columns.
std::optional<std::vector<size_t>> unique_key_within(const Node& node, size_t width);

/// Whether the join's keys let a row of the other input match at most one row of input `side`.
bool matches_once(const Node& join, size_t side);

}  // namespace frun
