#pragma once

#include <span>

#include "core/spec/pipeline.hpp"

namespace frun {

/// What one input waits for before it starts.
struct StartTurn {
  size_t input = 0;
  /// Inputs of a smaller level catch up first. Global tables come before all others.
  size_t level = 0;
  /// The inputs that its `start_after` names.
  std::vector<size_t> after;
  /// It is `paused`, or waits for one that is. Then no level waits for it.
  bool on_demand = false;
};

/// By level, each after those that it waits for, and otherwise in the order of `inputs`. Leaves out
/// those that a cycle keeps from starting.
std::vector<StartTurn> start_turns(std::span<const InputConnector> inputs);

/// Reports unknown labels, and inputs that would wait for each other.
void check_start_order(std::span<const InputConnector> inputs, Diagnostics& diagnostics);

}  // namespace frun
