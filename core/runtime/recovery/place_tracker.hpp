#pragma once

#include <utility>

#include "core/connector/input_format.hpp"
#include "core/runtime/recovery/input_progress.hpp"

namespace frun {

/// Follows what a ChunkFeed is given, and says for each chunk what it adds to the input's progress.
class PlaceTracker {
 public:
  /// `framer` is the state that the input's progress has.
  explicit PlaceTracker(std::string framer) : framer_(std::move(framer)) {}

  void enter_stream(StreamPosition position);
  /// These bytes of the stream, which hold whole records or none, have been cut off.
  void pass(std::string_view bytes);
  StreamPosition leave_stream(const Framer& framer);
  uint64_t offset() const { return stream_.offset; }

  /// What the source has said since the last chunk.
  ChunkPlace& pending() { return pending_; }
  bool has_news() const { return entered_ || !pending_.empty(); }
  /// The place of a chunk that ends here. `framer` is null if there is none yet.
  ChunkPlace take(const Framer* framer, bool in_stream);

  /// Notes a chunk that the journal has already.
  void pass_known(const ChunkPlace& place);
  const std::string& framer_state() const { return framer_; }

 private:
  StreamPosition position() const;

  ChunkPlace pending_;
  std::string framer_;
  StreamPosition stream_;
  bool entered_ = false;
  /// The stream's first and last bytes, as far as this run has seen them.
  std::string head_;
  std::string tail_;
};

}  // namespace frun
