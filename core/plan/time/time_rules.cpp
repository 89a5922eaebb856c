#include "core/plan/time/time_rules.hpp"

#include <algorithm>

namespace frun {

Schema added_columns(const TimeNode& time, const Schema& input) {
  if (time.as<TimeNode::Clock>()) return {{"now", {TypeId::Timestamp}, false}};
  const Field& field = input[time.column];
  if (time.as<TimeNode::BeforeClock>()) return {{"passed", {TypeId::Boolean}, field.nullable}};
  if (!time.as<TimeNode::Hop>() && !time.as<TimeNode::Session>()) return {};
  return {{"window_start", field.type, false}, {"window_end", field.type, false}};
}

NodeProperties time_properties(const TimeNode& time, const Node& node) {
  if (time.as<TimeNode::Clock>()) return {false, {{}}};
  const Node& input = *node.inputs[0];
  NodeProperties properties{input.properties.append_only, input.properties.unique_keys};
  if (time.as<TimeNode::Final>()) {
    properties.append_only = true;
  } else if (time.as<TimeNode::Hop>()) {
    for (std::vector<size_t>& key : properties.unique_keys) key.push_back(input.schema.size());
  } else if (!time.as<TimeNode::DropLate>()) {
    properties.append_only = false;
  } else if (!properties.append_only) {
    // A row whose delete is late stays beside the one that replaces it.
    properties.unique_keys.clear();
  }
  return properties;
}

bool filter_passes(const TimeNode& time, size_t column) {
  return time.as<TimeNode::Hop>() || std::ranges::find(time.keys, column) != time.keys.end();
}

}  // namespace frun
