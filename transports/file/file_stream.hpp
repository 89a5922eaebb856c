#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "core/connector/stream_intake.hpp"
#include "transports/file/input_file.hpp"

namespace frun {

struct FileReadOptions : UnpackOptions {
  size_t buffer_size_bytes = size_t{1} << 20;
};

/// Gives a feed the bytes of one regular file, which must outlive it.
class FileStream {
 public:
  /// The stream starts at the file's position. With `from`, call `catch_up` first.
  FileStream(const InputFile& file, const FileReadOptions& options, Feed& feed,
             std::optional<StreamPosition> from = {});

  /// Passes over what lies before `from`. False if the file does not start with what was read;
  /// the feed has then been given nothing. True if stopped, when nothing more may be read.
  bool catch_up(const std::stop_token& stop);

  /// Reads until `end`, or the end of the file. False if stopped first.
  bool read_to(size_t end, const std::stop_token& stop);
  /// As `read_to`, but quicker, for a file that is not expected to change. Throws RunError if it
  /// turns out shorter than `size`.
  bool read_settled(size_t size, size_t end, const std::stop_token& stop);

  /// Reads the next bytes before `end`, which count only once they are given to `take`.
  std::span<const char> fetch(size_t end = ~size_t{0});
  void take(size_t size);

  /// No more bytes follow. The caller ends the feed's stream.
  void complete() { intake_.complete(); }
  /// In the file.
  size_t offset() const { return offset_; }

 private:
  const InputFile& file_;
  Feed& feed_;
  size_t max_read_;
  size_t offset_;
  StreamIntake intake_;
};

/// What the first bytes of a regular file show.
Compression compression_of(const InputFile& file, const UnpackOptions& options);

/// The first bytes of a regular file, unpacked: up to `limit`, or to a fault.
std::string preview_file(const InputFile& file, const UnpackOptions& options, size_t limit);

}  // namespace frun
