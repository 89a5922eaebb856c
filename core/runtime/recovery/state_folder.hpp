#pragma once

#include <set>

#include "core/runtime/recovery/block_file.hpp"
#include "core/runtime/recovery/checkpoint.hpp"

namespace frun {

/// The files of one pipeline's state, locked against other processes. Generation N has
///
///     journal-N      the steps after snapshot N, or else after those of the journal before it
///     snapshot-N     the circuit
///     checkpoint-N   the rest; renamed into place once the other two are durable
///
/// Files with other names are left alone.
class StateFolder {
 public:
  enum class Part : uint8_t { Checkpoint, Draft, Snapshot, Journal };

  /// Makes the folder if it is missing. Throws RunError if another process has it.
  StateFolder(FileSystem& files, std::filesystem::path path);

  FileSystem& files() const { return files_; }
  /// Whether the folder has a checkpoint. It is not locked for that.
  static bool holds_state(FileSystem& files, const std::filesystem::path& path);
  /// The newest checkpoint that can be read, if there is any. The folder is not locked for that.
  static std::optional<Checkpoint> peek(FileSystem& files, const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path path_of(Part part, uint64_t generation) const;
  /// What the first block of that file says.
  static std::string label(Part part, uint64_t generation, std::string_view state_id);

  std::set<uint64_t> generations(Part part) const;

  /// Throws StateDamaged.
  Checkpoint read_checkpoint(uint64_t generation) const;
  BlockSource read_snapshot(const Checkpoint& checkpoint) const;
  BlockSink create_snapshot(const Checkpoint& checkpoint) const;
  /// Makes it the newest, atomically and durably. Then removes what it makes needless.
  void publish(const Checkpoint& checkpoint) const;
  /// Removes older generations than those that it keeps, and the other snapshots before it.
  void prune(const Checkpoint& checkpoint) const;

  /// Moves all state into a new folder inside this one, and returns that, if there was any state.
  std::optional<std::filesystem::path> set_aside() const;

 private:
  FileSystem& files_;
  std::filesystem::path path_;
  std::unique_ptr<File> lock_;
};

}  // namespace frun
