#include "core/plan/input_columns.hpp"

#include <algorithm>

#include "core/plan/time/time_rules.hpp"

namespace frun {
namespace {

template <class Call>
void for_each_call_column(Call& call, const ColumnVisitor& visit) {
  for (size_t& arg : call.args) visit(arg);
  if (call.filter) visit(*call.filter);
}

void for_each_window_column(WindowOrder& window, const ColumnVisitor& visit) {
  for (size_t& column : window.partition) visit(column);
  for (SortKey& key : window.order) visit(key.column);
}

}  // namespace

void for_each_input_column(AggregateCall& call, const ColumnVisitor& visit) {
  for_each_call_column(call, visit);
}

void for_each_input_column(AggregateNode& aggregate, const ColumnVisitor& visit) {
  for (size_t& key : aggregate.keys) visit(key);
  for (AggregateCall& call : aggregate.calls) for_each_call_column(call, visit);
}

void for_each_input_column(WindowNode& window, const ColumnVisitor& visit) {
  for_each_window_column(window.window, visit);
  for (WindowCall& call : window.calls) for_each_call_column(call, visit);
}

void for_each_input_column(TopNNode& top, const ColumnVisitor& visit) {
  for_each_window_column(top.window, visit);
}

void for_each_input_column(UnnestNode& unnest, const ColumnVisitor& visit) { visit(unnest.column); }

void for_each_input_column(TimeNode& time, const ColumnVisitor& visit) {
  visit(time.column);
  for (size_t& key : time.keys) visit(key);
}

bool can_filter_below(const Node& node, size_t column) {
  const auto partitions = [&](const WindowOrder& window) {
    return std::ranges::find(window.partition, column) != window.partition.end();
  };
  if (const auto* window = std::get_if<WindowNode>(&node.op)) return partitions(window->window);
  if (const auto* top = std::get_if<TopNNode>(&node.op)) return partitions(top->window);
  const auto* time = std::get_if<TimeNode>(&node.op);
  if (time && !filter_passes(*time, column)) return false;
  return !node.inputs.empty() && column < node.inputs[0]->schema.size();
}

}  // namespace frun
