#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace frun {

inline constexpr uint32_t kMaxReplicas = 1024;

/// Which of the processes that share a pipeline this one is.
struct Replica {
  uint32_t index = 0;
  uint32_t count = 1;

  bool is_alone() const { return count == 1; }
  /// Whether the thing with this number or hash, such as a partition, falls to it.
  bool owns(uint64_t number) const { return number % count == index; }

  /// Where it writes in place of `file`, so that replicas on one machine stay apart:
  /// `out.replica-1.csv` for `out.csv`. A FIFO or a device stays what it is.
  std::filesystem::path own_file(const std::filesystem::path& file) const;
  /// Its part of the pipeline's state folder, and the reverse for the name of one.
  std::filesystem::path state_folder(const std::filesystem::path& root) const;
  static std::optional<Replica> of_folder(const std::string& name);

  bool operator==(const Replica&) const = default;
};

}  // namespace frun
