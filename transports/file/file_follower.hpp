#pragma once

#include <deque>
#include <filesystem>
#include <stop_token>
#include <string>

#include "core/connector/source.hpp"
#include "transports/file/input_file.hpp"
#include "transports/file/rotation_watch.hpp"

namespace frun {

/// Reads a regular file, then what is appended to it, then the files that replace it.
///
/// Each file is a stream of its own, and so is what follows a truncation. A writer may go on
/// using a file that was renamed, so we leave a file only once a successor holds data.
class FileFollower {
 public:
  FileFollower(const std::filesystem::path& path, InputFile file, size_t max_read);

  /// Returns only on `stop`.
  void run(Feed& feed, const std::stop_token& stop);

 private:
  struct Watched {
    InputFile file;
    int watch;
  };

  void add(InputFile file);
  bool successor_has_data() const;
  void read_to_end(Feed& feed, const std::stop_token& stop);
  bool was_truncated() const;
  void advance(std::span<const char> bytes);
  void restart_stream(Feed& feed);
  const InputFile& current() const { return files_.front().file; }

  RotationWatch watch_;
  size_t max_read_;
  /// The file being read, then its successors.
  std::deque<Watched> files_;
  size_t offset_ = 0;
  /// The last bytes before `offset_`. They show a truncation even if the file has grown again.
  std::string tail_;
};

}  // namespace frun
