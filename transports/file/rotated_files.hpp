#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "transports/file/input_file.hpp"

namespace frun {

/// "a/app.log" for "a/app.log.2.gz" and "a/app.log-20240131", and for itself. Replicas share files
/// by this, so it is part of the state's format.
std::string_view name_before_rotation(std::string_view name);

/// Orders the files of one log, by their modification times and else by their names.
bool is_newer_log(const std::filesystem::path& a, int64_t a_modified,
                  const std::filesystem::path& b, int64_t b_modified);

/// Whether compressing `original`, perhaps after a rotation, may give `copy`: "app.log.2.gz" from
/// "app.log" or "app.log.2", and from "app.log.1" if the copy has its modification time.
bool may_be_copy(std::string_view copy, std::string_view original, bool has_its_time);

/// Whether the bytes of `start` are the first of `whole`.
bool starts_with_file(const std::filesystem::path& whole, const std::filesystem::path& start);

/// The files beside a log, among which are those that it was rotated to while nobody watched.
class RotatedFiles {
 public:
  /// If `log` is a symbolic link, it looks beside the link's target too.
  explicit RotatedFiles(std::filesystem::path log);

  /// Where the content of the file `id` may be now, the likeliest first: that file under any name,
  /// the log itself, then copies named after the log.
  std::vector<std::filesystem::path> places_of(const std::string& id) const;

  /// The numbered or dated copies of the log that were written after `modified`, oldest first. One
  /// whose bytes the log starts with is a backup, and is left out.
  std::vector<std::filesystem::path> copies_since(int64_t modified) const;

  /// The files that were the log after `rotated` was, oldest first, but for the present one. They
  /// are newer, and their names differ from its name only in numbers and compression.
  std::vector<std::filesystem::path> successors_of(const std::filesystem::path& rotated) const;

 private:
  struct Neighbour {
    std::filesystem::path path;
    FileStatus status;
  };

  bool is_named_after_log(const std::filesystem::path& path) const;

  std::filesystem::path log_;
  std::filesystem::path target_;
  std::string log_id_;
  /// Newest first. Neither the log nor a link to it is among them.
  std::vector<Neighbour> neighbours_;
};

}  // namespace frun
