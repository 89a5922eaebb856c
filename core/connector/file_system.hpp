#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/position.hpp"

namespace frun {

/// An open file. Failures are RunErrors that name it.
class File {
 public:
  virtual ~File() = default;

  virtual uint64_t size() const = 0;
  /// Fills `bytes` as far as the file goes, and returns how far that is.
  virtual size_t read_at(uint64_t offset, std::span<char> bytes) const = 0;
  /// A failure may leave a part of `bytes` in the file.
  virtual void append(std::string_view bytes) = 0;
  virtual void truncate(uint64_t size) = 0;
  /// Returns once its contents would outlast a loss of power. Its name needs `sync_folder`.
  virtual void sync() = 0;
  /// A hint that its first `size` bytes, which are synced, will hardly be read again.
  virtual void release_cache(uint64_t /*size*/) {}

  /// Up to `size` bytes.
  std::string read(uint64_t offset, size_t size) const;
};

/// All file I/O of the state, the rejects and file outputs, so that tests can make any of it fail.
///
/// Threads: any.
class FileSystem {
 public:
  enum class Mode : uint8_t {
    Read,
    Append,         ///< Makes the file if it is missing.
    AppendPrivate,  ///< The same, for the user alone.
  };

  virtual ~FileSystem() = default;

  /// Null only for reading a file that does not exist.
  virtual std::unique_ptr<File> open(const std::filesystem::path& path, Mode mode) = 0;
  /// Makes the file, and keeps other processes from locking it while the result lives. Null if one
  /// has it locked.
  virtual std::unique_ptr<File> lock(const std::filesystem::path& path) = 0;
  /// Replaces `to` atomically.
  virtual void rename(const std::filesystem::path& from, const std::filesystem::path& to) = 0;
  virtual void remove(const std::filesystem::path& path) = 0;

  /// Makes it durably, with the folders above it, for the user alone.
  virtual void make_folder(const std::filesystem::path& folder) = 0;
  virtual std::vector<std::string> list(const std::filesystem::path& folder) = 0;
  /// Makes its names durable. An empty path is the working folder.
  virtual void sync_folder(const std::filesystem::path& folder) = 0;
};

FileSystem& local_file_system();

/// It exists, and is something else than a regular file, such as a FIFO or a device.
bool is_special_file(const std::filesystem::path& path);

/// A place in a file that is only appended to, which tells whether a file is still that one.
struct FileMark {
  uint64_t size = 0;
  Fingerprint tail;

  /// At `size` in `file`, which may be null.
  static FileMark at(const File* file, uint64_t size);
  bool is_in(const File* file) const { return at(file, size).tail == tail; }

  static auto fields(auto& self) { return std::tie(self.size, self.tail); }
};

}  // namespace frun
