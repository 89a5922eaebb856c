#pragma once

#include "core/plan/node.hpp"

// What the optimizer knows of each kind of TimeNode.

namespace frun {

/// The operation of `node`, if it is a TimeNode of that kind.
template <class Op>
const Op* time_op(const Node& node) {
  const auto* time = std::get_if<TimeNode>(&node.op);
  return time ? time->as<Op>() : nullptr;
}

/// The columns that follow those of `input`.
Schema added_columns(const TimeNode& time, const Schema& input);

NodeProperties time_properties(const TimeNode& time, const Node& node);

/// As `can_filter_below`.
bool filter_passes(const TimeNode& time, size_t column);

}  // namespace frun
