#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/connector/replica.hpp"
#include "transports/file/input_file.hpp"

namespace frun {

/// A glob or a folder: `*`, `?` and `[...]` within a name, and `**` for any number of folders.
/// Wildcards pass over hidden and temporary names, unless the pattern is such a name itself.
///
/// Names of files and folders are relative to `base`.
class FilePattern {
 public:
  struct File {
    std::string name;
    FileStatus status;
  };

  /// Nothing if `path` names a single file. A name that exists is never taken for a glob.
  static std::optional<FilePattern> of(const std::filesystem::path& path, Replica replica = {});

  /// The pattern as it was given.
  const std::filesystem::path& path() const { return path_; }
  /// Where to open `name`; the base folder for an empty one.
  std::filesystem::path locate(const std::string& name) const;

  bool matches(const std::string& name) const;
  /// Whether it matches, and falls to this replica. That depends on the name alone, and a log falls
  /// to the same replica as its rotated copies.
  bool takes(const std::string& name) const;
  /// Whether a file in or under the folder `name` could match.
  bool enters(const std::string& name) const;
  /// Whether a file at `path`, which need not exist, would be read.
  bool covers(const std::filesystem::path& path) const;

  /// All regular files, matching or not, of `folder` and the folders entered from it, in the order
  /// of `comes_before`. Calls `on_folder` before it lists each. Throws RunError.
  std::vector<File> list(const std::string& folder = {},
                         const std::function<void(const std::string&)>& on_folder = {}) const;

  /// By name, with numbers in the order of their values.
  static bool comes_before(const std::string& a, const std::string& b);

 private:
  /// For each `i`, whether the first `i` parts can match all of `name`.
  std::vector<bool> progress(const std::string& name) const;

  std::filesystem::path path_;
  std::filesystem::path base_;
  std::vector<std::string> parts_;
  Replica replica_;
};

}  // namespace frun
