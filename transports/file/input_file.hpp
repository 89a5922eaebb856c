#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "core/connector/descriptor.hpp"

namespace frun {

/// What is known of a regular file at one moment.
struct FileStatus {
  /// Stays the same through renames and restarts.
  std::string id;
  /// A later file may get the same `id`, since the file system keeps no times of birth.
  bool id_is_reused = false;
  uint64_t size = 0;
  /// In nanoseconds since 1970.
  int64_t modified = 0;

  /// Nothing for what is missing, or is no regular file. Follows links.
  static std::optional<FileStatus> of(const std::filesystem::path& path);
  static auto fields(auto& self) {
    return std::tie(self.id, self.id_is_reused, self.size, self.modified);
  }
};

/// A file, pipe or device that is open for reading. Failures are RunErrors that name it.
class InputFile {
 public:
  /// `descriptor` is the result of the call just made, whose failure this reports. Refuses a
  /// folder.
  InputFile(int descriptor, const std::string& name);

  /// Opens `path` without waiting for a FIFO's writer; nothing if it is missing.
  static std::optional<InputFile> open_if_present(const std::filesystem::path& path);

  int descriptor() const { return descriptor_.get(); }
  const std::string& name() const { return name_; }
  /// A symbolic link that opens this very file, whatever has become of its name.
  std::filesystem::path link() const { return "/proc/self/fd/" + std::to_string(descriptor()); }
  bool is_regular() const { return S_ISREG(opened_as_.st_mode); }
  bool is_same_file(const InputFile& other) const;

  /// Of a regular file.
  FileStatus status() const;
  /// Whether a process has it open for writing. Only its owner can tell, on a local file system.
  std::optional<bool> has_writer() const;

  /// The size now.
  size_t size() const;
  /// Where the next `read` starts.
  size_t position() const;
  void seek(size_t position) const;

  /// Zero at the end; nothing if a descriptor that does not block has no bytes now.
  std::optional<size_t> read(std::span<char> room) const;
  /// Reads a regular file, and leaves its position alone.
  size_t read_at(size_t offset, std::span<char> room) const;

 private:
  [[noreturn]] void fail() const;

  Descriptor descriptor_;
  std::string name_;
  struct stat opened_as_ = {};
};

}  // namespace frun
