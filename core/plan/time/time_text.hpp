#pragma once

#include "core/plan/time/waterlines.hpp"

// What `explain` says of time.

namespace frun {

std::string time_operation_text(const TimeNode& time, const Node& node);
/// What the node stores; empty for nothing.
std::string time_state_text(const TimeNode& time);

/// What keeps the state of a node from growing with its input.
std::string bound_text(const Node& node, const TimePlan& time);

}  // namespace frun
