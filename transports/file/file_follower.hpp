#pragma once

#include <filesystem>
#include <list>
#include <optional>
#include <stop_token>
#include <string>

#include "core/connector/source.hpp"
#include "transports/file/file_stream.hpp"
#include "transports/file/input_file.hpp"
#include "transports/file/rotation_watch.hpp"

namespace frun {

/// Reads a regular file, then what is appended to it, then the files that replace it.
///
/// Each file is a stream of its own, and so is what follows a truncation. A writer may go on
/// using a file that was renamed, so we leave a file only once a successor holds data. A copy that
/// replaces a file, as an editor or rsync makes it, goes on with that file's stream.
class FileFollower {
 public:
  /// `file` is what `path` holds now, which only a run that resumes may lack. `position` is set if
  /// the run keeps state. With `once`, it reads only as far as `file` reaches now.
  FileFollower(std::filesystem::path path, std::optional<InputFile> file,
               const FileReadOptions& options, std::optional<InputPosition> position, bool once);

  /// Whether a run has been at `position`.
  static bool has_begun(const InputPosition& position);

  void run(Feed& feed, const std::stop_token& stop);

 private:
  struct Watched {
    InputFile file;
    int watch = -1;
  };

  void add(InputFile file);
  /// Starts `stream_` where the last run stopped.
  void resume(Feed& feed, const std::stop_token& stop);
  /// As `resume`, if the file at `place` holds what was read. It then comes first in `files_`.
  bool resume_at(const std::filesystem::path& place, Feed& feed, const std::stop_token& stop);
  void follow(Feed& feed, const std::stop_token& stop);
  void read_once(Feed& feed, const std::stop_token& stop);
  bool successor_has_data() const;
  /// After `read_to_end`. False if it is too soon to tell whether the successor is a copy.
  bool move_to_successor(Feed& feed);
  void read_to_end(Feed& feed, const std::stop_token& stop);
  bool was_truncated() const;
  void keep_tail(std::span<const char> bytes);
  void begin_stream(Feed& feed);
  void leave_file(Feed& feed);
  const InputFile& current() const { return files_.front().file; }

  std::filesystem::path path_;
  FileReadOptions options_;
  std::optional<InputPosition> position_;
  /// Unset under --once.
  std::optional<RotationWatch> watch_;
  size_t size_at_start_ = 0;
  /// How many of the bytes that were there at the start are unread, until it has caught up.
  std::optional<int64_t> backlog_;
  /// The file being read, then its successors.
  std::list<Watched> files_;
  std::optional<FileStream> stream_;
  /// The last bytes that were read. They show a truncation even if the file has grown again.
  std::string tail_;
};

}  // namespace frun
