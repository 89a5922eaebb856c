#include "core/plan/time/time_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/data/calendar.hpp"
#include "core/plan/time/backward_reach.hpp"
#include "core/plan/time/time_rules.hpp"

namespace frun {
namespace {

std::string seconds_text(int64_t microseconds) {
  return fmt::format("{} s", static_cast<double>(microseconds) / kMicrosPerSecond);
}

/// The state of an aggregate without keys, or of a top-N without partitions, can have a fixed size.
bool has_fixed_size(const Node& node) {
  const bool append_only = node.inputs[0]->properties.append_only;
  if (const auto* top = std::get_if<TopNNode>(&node.op)) {
    return append_only && top->limit && top->window.partition.empty() &&
           top->ranking == WindowKind::RowNumber;
  }
  const auto* aggregate = std::get_if<AggregateNode>(&node.op);
  return aggregate && aggregate->keys.empty() && !aggregate->iterated &&
         std::ranges::none_of(aggregate->calls, [&](const AggregateCall& call) {
           return call.function.always_keeps_values || (call.function.keeps_values && !append_only);
         });
}

std::string input_bound_text(const Node& node, size_t input, const TimePlan& time) {
  if (const std::optional<Horizon> horizon = time.horizon(node, input)) {
    return fmt::format("bounded by {} {}",
                       time_op<TimeNode::BeforeClock>(node) ? "the clock, on" : "the waterline of",
                       node.inputs[input]->schema[horizon->column].name);
  }
  const std::vector<std::vector<size_t>>& keys = node.inputs[input]->properties.unique_keys;
  return has_fixed_size(node) || (!keys.empty() && keys[0].empty()) ? "of a fixed size"
                                                                    : "unbounded";
}

}  // namespace

std::string time_operation_text(const TimeNode& time, const Node& node) {
  if (time.as<TimeNode::Clock>()) return "the clock";
  const std::string& column = node.schema[time.column].name;
  if (const auto* hop = time.as<TimeNode::Hop>()) {
    return fmt::format("windows of {} every {} on {}", seconds_text(hop->size),
                       seconds_text(hop->slide), column);
  }
  if (const auto* session = time.as<TimeNode::Session>()) {
    std::string keys;
    for (const size_t key : time.keys)
      keys += (keys.empty() ? " by " : ", ") + node.schema[key].name;
    return fmt::format("sessions with gaps of {} on {}{}", seconds_text(session->gap), column,
                       keys);
  }
  if (const auto* drop = time.as<TimeNode::DropLate>()) {
    return fmt::format("lateness {} on {}", drop->lateness.text, column);
  }
  if (const auto* before = time.as<TimeNode::BeforeClock>()) {
    return fmt::format("test {} {} {}", column, before->inclusive ? "<=" : "<",
                       expr_to_string(*before->bound, added_columns({TimeNode::Clock{}}, {})));
  }
  return "final rows by " + column;
}

std::string time_state_text(const TimeNode& time) {
  if (time.as<TimeNode::Session>()) return "every row";
  if (time.as<TimeNode::Final>()) return "the rows that can still change";
  return time.as<TimeNode::BeforeClock>() ? "the rows whose answer can still change" : "";
}

std::string bound_text(const Node& node, const TimePlan& time) {
  std::string first = input_bound_text(node, 0, time);
  const auto* window = std::get_if<WindowNode>(&node.op);
  const std::optional<Horizon> horizon = time.horizon(node);
  if (window && horizon && !window->window.partition.empty() &&
      std::ranges::count(window->window.partition, horizon->column) == 0) {
    const std::optional<BackwardReach> reach = backward_reach(*window);
    if (reach && (reach->rows != 0 || !reach->carried.empty()))
      first += ", but for the last rows of each partition";
  }
  if (!std::holds_alternative<JoinNode>(node.op)) return first;
  const std::string second = input_bound_text(node, 1, time);
  return first == second ? first : fmt::format("left {}, right {}", first, second);
}

}  // namespace frun
