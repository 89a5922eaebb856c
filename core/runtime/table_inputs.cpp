#include "core/runtime/table_inputs.hpp"

namespace frun {

TableInputs::TableInputs(const Pipeline& pipeline, Circuit& circuit)
    : pipeline_(pipeline), circuit_(circuit), deleters_(pipeline.program.tables.size()) {
  for (const InputConnector& input : pipeline.inputs) {
    can_delete_.push_back(input.format->can_delete() && !input.soft_delete);
    if (can_delete_.back()) ++deleters_[input.table];
  }
}

std::vector<std::optional<EventTime>> TableInputs::event_times() const {
  std::vector<std::optional<EventTime>> times;
  times.reserve(pipeline_.inputs.size());
  for (const InputConnector& input : pipeline_.inputs) {
    times.push_back(circuit_.event_time(input.table, times.size()));
  }
  return times;
}

void TableInputs::set_active(const ActivePartitions& active) {
  std::vector<std::vector<Lane>> lanes(pipeline_.program.tables.size());
  for (size_t input = 0; input < active.size(); ++input) {
    for (const int32_t partition : active[input]) {
      lanes[pipeline_.inputs[input].table].push_back({input, partition});
    }
  }
  circuit_.set_active_lanes(lanes);
}

void TableInputs::close_ended(std::span<const InputQueues::Share> shares) {
  std::vector<bool> open(pipeline_.program.tables.size());
  for (size_t input = 0; input < shares.size(); ++input) {
    if (!shares[input].last) open[pipeline_.inputs[input].table] = true;
  }
  for (size_t table = 0; table < open.size(); ++table) {
    if (!open[table]) circuit_.close_table(table);
  }
}

void TableInputs::rule_out_deletes(const ChunkInput& chunks) {
  for (const size_t input : chunks.inputs_of_inserts_only()) {
    if (!can_delete_[input]) continue;
    can_delete_[input] = false;
    const size_t table = pipeline_.inputs[input].table;
    if (--deleters_[table] == 0) circuit_.rule_out_deletes(table);
  }
}

}  // namespace frun
