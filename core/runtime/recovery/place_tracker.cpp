#include "core/runtime/recovery/place_tracker.hpp"

#include <algorithm>

#include "core/runtime/chunk_feed.hpp"

namespace frun {

void PlaceTracker::enter_stream(StreamPosition position) {
  stream_ = std::move(position);
  stream_.framer.clear();
  entered_ = true;
  head_.clear();
  tail_.clear();
}

void PlaceTracker::pass(std::string_view bytes) {
  constexpr size_t kKept = StreamPosition::kFingerprintBytes;
  if (stream_.offset == head_.size() && head_.size() < kKept) {
    head_ += bytes.substr(0, kKept - head_.size());
    stream_.head = Fingerprint::of(head_);
  }
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), kKept));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kKept));
  stream_.offset += bytes.size();
  if (stream_.lines) *stream_.lines += count_lines(bytes);
}

StreamPosition PlaceTracker::leave_stream(const Framer& framer) {
  pending_.leaves_stream = true;
  entered_ = false;
  StreamPosition reached = position();
  reached.framer = framer.save();
  return reached;
}

ChunkPlace PlaceTracker::take(const Framer* framer, bool in_stream) {
  ChunkPlace place = std::exchange(pending_, {});
  if (std::exchange(entered_, false) || in_stream) place.stream = position();
  if (framer == nullptr) return place;
  if (std::string state = framer->save(); state != framer_) {
    framer_ = std::move(state);
    place.framer = framer_;
  }
  return place;
}

void PlaceTracker::pass_known(const ChunkPlace& place) {
  if (place.framer) framer_ = *place.framer;
}

StreamPosition PlaceTracker::position() const {
  StreamPosition reached = stream_;
  if (!tail_.empty()) reached.tail = Fingerprint::of(tail_);
  return reached;
}

}  // namespace frun
