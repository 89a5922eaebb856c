#pragma once

#include "core/runtime/recovery/state_folder.hpp"

namespace frun {

/// All that a step depended on. It is one block of a journal, noted with the last step that was
/// durable when it was written.
struct JournalStep {
  uint64_t number = 0;
  /// NOW(), in microseconds since 1970.
  int64_t clock = 0;
  /// For each input, the partitions that waterlines waited for.
  std::vector<std::vector<int32_t>> active_partitions;
  std::vector<JournalChunk> chunks;

  static auto fields(auto& self) {
    return std::tie(self.number, self.clock, self.active_partitions, self.chunks);
  }
};

/// Reads the steps after a checkpoint, through all the journals that follow it.
///
/// A journal may end in the middle of a write that a crash cut off, whose steps no output has seen.
/// It is damaged instead if a later block, or the next journal, says that such a step was durable.
class JournalReader {
 public:
  /// The arguments must outlive this.
  JournalReader(const StateFolder& folder, const Checkpoint& checkpoint);

  /// Nothing after the last. Throws StateDamaged.
  std::optional<JournalStep> next();

 private:
  /// False if there is none.
  bool open_next_journal();

  const StateFolder& folder_;
  const Checkpoint& checkpoint_;
  std::set<uint64_t> generations_;
  std::optional<BlockReader> reader_;
  uint64_t last_step_;
};

}  // namespace frun
