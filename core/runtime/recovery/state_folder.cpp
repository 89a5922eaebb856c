#include "core/runtime/recovery/state_folder.hpp"

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "core/connector/fields.hpp"

namespace frun {
namespace {

/// In the order of removal, so that no checkpoint outlives what it needs.
constexpr std::array kStateParts{StateFolder::Part::Checkpoint, StateFolder::Part::Draft,
                                 StateFolder::Part::Snapshot, StateFolder::Part::Journal};

std::string part_file_name(StateFolder::Part part, uint64_t generation) {
  constexpr std::array kNames{"checkpoint", "draft", "snapshot", "journal"};
  return fmt::format("{}-{:08}", kNames[static_cast<size_t>(part)], generation);
}

std::set<uint64_t> generations_in(FileSystem& files, const std::filesystem::path& folder,
                                  StateFolder::Part part) {
  std::set<uint64_t> found;
  for (const std::string& name : files.list(folder)) {
    uint64_t generation = 0;
    if (absl::SimpleAtoi(name.substr(name.find('-') + 1), &generation) &&
        name == part_file_name(part, generation)) {
      found.insert(generation);
    }
  }
  return found;
}

Checkpoint checkpoint_in(FileSystem& files, const std::filesystem::path& folder,
                         uint64_t generation) {
  constexpr StateFolder::Part kPart = StateFolder::Part::Checkpoint;
  BlockReader reader(files, folder / part_file_name(kPart, generation));
  if (!reader.read_label(StateFolder::label(kPart, generation, ""))) reader.fail();
  const BlockReader::Block block = reader.expect();
  FieldReader fields(block.payload);
  auto checkpoint = fields.next<Checkpoint>();
  if (!fields.at_end()) fields.get(checkpoint.undelivered);
  return checkpoint;
}

}  // namespace

StateFolder::StateFolder(FileSystem& files, std::filesystem::path path)
    : files_(files), path_(std::move(path)) {
  files_.make_folder(path_);
  lock_ = files_.lock(path_ / "lock");
  if (lock_) return;
  throw RunError(fmt::format(
      "the state in {} is locked: another process is using it\n"
      "  hint: stop that process, or give this one its own --state-dir, or pass --no-state",
      path_.string()));
}

std::filesystem::path StateFolder::path_of(Part part, uint64_t generation) const {
  return path_ / part_file_name(part, generation);
}

std::string StateFolder::label(Part part, uint64_t generation, std::string_view state_id) {
  return fmt::format("feldera-run {} {}", part_file_name(part, generation), state_id);
}

bool StateFolder::holds_state(FileSystem& files, const std::filesystem::path& path) {
  return !generations_in(files, path, Part::Checkpoint).empty();
}

std::optional<Checkpoint> StateFolder::peek(FileSystem& files, const std::filesystem::path& path) {
  if (access(path.c_str(), R_OK | X_OK) != 0) return std::nullopt;
  for (std::set<uint64_t> left = generations_in(files, path, Part::Checkpoint); !left.empty();) {
    try {
      return checkpoint_in(files, path, left.extract(*left.rbegin()).value());
    } catch (const RunError&) {
      continue;  // It is damaged, of another release, or was pruned just now.
    }
  }
  return std::nullopt;
}

std::set<uint64_t> StateFolder::generations(Part part) const {
  return generations_in(files_, path_, part);
}

Checkpoint StateFolder::read_checkpoint(uint64_t generation) const {
  return checkpoint_in(files_, path_, generation);
}

BlockSource StateFolder::read_snapshot(const Checkpoint& checkpoint) const {
  return {files_, path_of(Part::Snapshot, checkpoint.generation),
          label(Part::Snapshot, checkpoint.generation, checkpoint.state_id)};
}

BlockSink StateFolder::create_snapshot(const Checkpoint& checkpoint) const {
  return BlockSink(
      create_block_file(files_, path_of(Part::Snapshot, checkpoint.generation),
                        label(Part::Snapshot, checkpoint.generation, checkpoint.state_id)));
}

void StateFolder::publish(const Checkpoint& checkpoint) const {
  const uint64_t generation = checkpoint.generation;
  const std::filesystem::path draft = path_of(Part::Draft, generation);
  std::string block;
  append_block(block, 0, [&](std::string& out) {
    FieldWriter(out).put(checkpoint);
    FieldWriter(out).put(checkpoint.undelivered);
  });
  const auto file = create_block_file(files_, draft, label(Part::Checkpoint, generation, ""));
  file->append(block);
  file->sync();
  files_.sync_folder(path_);  // For the snapshot's name.
  files_.rename(draft, path_of(Part::Checkpoint, generation));
  files_.sync_folder(path_);
  prune(checkpoint);
}

void StateFolder::prune(const Checkpoint& checkpoint) const {
  for (const Part part : kStateParts) {
    for (const uint64_t generation : generations(part)) {
      const bool is_kept = part == Part::Journal ? generation >= checkpoint.oldest_kept
                                                 : generation == checkpoint.oldest_kept;
      if (generation < checkpoint.generation && !is_kept) files_.remove(path_of(part, generation));
    }
  }
}

std::optional<std::filesystem::path> StateFolder::set_aside() const {
  std::optional<std::filesystem::path> aside;
  for (const Part part : kStateParts) {
    for (const uint64_t generation : generations(part)) {
      if (!aside) {
        aside = path_ / absl::FormatTime("old-%Y%m%dT%H%M%E6SZ", absl::Now(), absl::UTCTimeZone());
        files_.make_folder(*aside);
      }
      files_.rename(path_of(part, generation), *aside / part_file_name(part, generation));
    }
  }
  if (!aside) return aside;
  files_.sync_folder(*aside);
  files_.sync_folder(path_);
  return aside;
}

}  // namespace frun
