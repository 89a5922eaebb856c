#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/connector/decompressor.hpp"
#include "core/connector/options.hpp"
#include "core/connector/source.hpp"
#include "core/connector/transcoder.hpp"

namespace frun {

/// Options of every transport that reads byte streams.
struct UnpackOptions {
  bool decompress = true;
  std::optional<uint64_t> max_decompressed_bytes;
};

template <class Options>
ConnectorSpec<Options> with_unpack_options(ConnectorSpec<Options> spec) {
  spec.optional("decompress", &UnpackOptions::decompress,
                "Unpack data that starts as gzip, zstd, bzip2 or xz does.")
      .optional("max_decompressed_bytes", &UnpackOptions::max_decompressed_bytes,
                "The most that one compressed stream may unpack to. Unset, that is 128 MiB or "
                "1,000 times its size, whichever is more.",
                at_least(1));
  return spec;
}

/// Gives a feed one stream as it was stored: unpacks it, and turns text into UTF-8.
///
/// A position counts the bytes that come out. So to go on from one, the stream is given from its
/// start again, and what lies before the position is checked and dropped.
class StreamIntake {
 public:
  /// Begins the feed's stream, or resumes it once `from` is reached. The caller ends it.
  StreamIntake(Feed& feed, std::string name, const UnpackOptions& options,
               std::optional<StreamPosition> from = {});

  void write(std::string_view stored);
  /// As Feed's. They copy nothing if the stream is plain.
  std::span<char> reserve();
  void commit(size_t size);
  /// Hands on what it holds back for the sake of bytes to come.
  void drain();
  /// No more bytes follow. Throws RunError if compressed data is cut off.
  void complete();

  /// Shows it the first bytes before they are given, so that `is_plain` is known sooner.
  void peek(std::string_view head);
  /// The stored bytes are known to be the feed's bytes.
  bool is_plain() const { return compression_ == Compression::None && transcodes_nothing(); }

  /// How many bytes must still come out before `from` is reached.
  uint64_t missing() const { return from_ ? from_->offset - passed_ : 0; }
  /// The bytes before `from` are not those that were read. It then takes no more.
  bool differs() const { return differs_; }
  /// How many of the next stored bytes it can do without.
  uint64_t skippable() const;
  void skip(uint64_t size);

 private:
  bool transcodes_nothing() const { return !transcoder_ || transcoder_->is_idle(); }
  void accept(std::string_view stored, bool at_end);
  void unpack(std::string_view packed);
  void hand_on(std::string_view unpacked, bool at_end = false);
  /// Returns the bytes after `from`.
  std::string_view pass_over(std::string_view bytes);

  Feed& feed_;
  std::string name_;
  UnpackOptions options_;
  /// Unset while `undecided_` is too short to tell.
  std::optional<Compression> compression_;
  std::string undecided_;
  std::optional<Decompressor> decompressor_;
  std::optional<Transcoder> transcoder_;
  std::string stored_;
  std::string unpacked_;
  bool reserved_in_feed_ = false;

  /// Unset once it is reached.
  std::optional<StreamPosition> from_;
  uint64_t passed_ = 0;
  std::string head_;
  std::string tail_;
  bool differs_ = false;
};

/// For a stream that no longer holds what was read of it.
[[noreturn]] void throw_stream_changed(std::string_view name, const StreamPosition& position);

}  // namespace frun
