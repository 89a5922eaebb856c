#pragma once

#include "core/runtime/chunk_input.hpp"

namespace frun {

/// Tells a circuit, which knows only tables, what all inputs of a table say together: which lanes
/// its waterlines wait for, that it has ended, and that it will see no delete.
///
/// Threads: the step loop's.
class TableInputs {
 public:
  /// For each input, the partitions that waterlines must wait for.
  using ActivePartitions = std::vector<std::vector<int32_t>>;

  /// The arguments must outlive this.
  TableInputs(const Pipeline& pipeline, Circuit& circuit);

  /// For each input, how far it has come.
  std::vector<std::optional<EventTime>> event_times() const;

  // Before a step:

  void set_active(const ActivePartitions& active);
  /// `shares` has the step's share of each input.
  void close_ended(std::span<const InputQueues::Share> shares);
  /// Learns from the step's decoders. Not for a run that takes requests, which may always delete.
  void rule_out_deletes(const ChunkInput& chunks);

 private:
  const Pipeline& pipeline_;
  Circuit& circuit_;
  /// For each input, as far as is known; and for each table, how many of its inputs can.
  std::vector<bool> can_delete_;
  std::vector<size_t> deleters_;
};

}  // namespace frun
