#include "core/connector/stream_intake.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/data/error.hpp"

namespace frun {
namespace {

constexpr size_t kIntakeBufferBytes = size_t{64} << 10;

}  // namespace

StreamIntake::StreamIntake(Feed& feed, std::string name, const UnpackOptions& options,
                           std::optional<StreamPosition> from)
    : feed_(feed), name_(std::move(name)), options_(options) {
  if (!options.decompress) compression_ = Compression::None;
  if (std::optional<std::string> encoding = feed.text_encoding()) {
    transcoder_.emplace(std::move(*encoding));
  }
  if (from && from->offset != 0) {
    from_ = std::move(from);
    from_->name = name_;
  } else {
    feed_.begin_stream(name_);
  }
}

void StreamIntake::write(std::string_view stored) {
  feed_.count_bytes(stored.size());
  accept(stored, false);
}

std::span<char> StreamIntake::reserve() {
  reserved_in_feed_ = is_plain() && !from_;
  if (reserved_in_feed_) return feed_.reserve();
  stored_.resize(kIntakeBufferBytes);
  return stored_;
}

void StreamIntake::commit(size_t size) {
  if (!reserved_in_feed_) return write({stored_.data(), size});
  feed_.count_bytes(size);
  feed_.commit(size);
}

void StreamIntake::skip(uint64_t size) {
  feed_.count_bytes(size);
  passed_ += size;
}

void StreamIntake::drain() {
  accept({}, true);
  if (!transcodes_nothing()) hand_on({}, true);
}

void StreamIntake::complete() {
  if (decompressor_) decompressor_->finish();
  drain();
}

void StreamIntake::peek(std::string_view head) {
  if (options_.decompress && compression_of(head, false) != Compression::None) return;
  compression_ = Compression::None;
  if (transcoder_) transcoder_->start(head, false);
}

uint64_t StreamIntake::skippable() const {
  if (!from_ || !is_plain() || passed_ < from_->head.size) return 0;
  return std::max(missing(), from_->tail.size) - from_->tail.size;
}

void StreamIntake::accept(std::string_view stored, bool at_end) {
  if (!compression_) {
    stored = undecided_.append(stored);
    compression_ = compression_of(stored, at_end);
    if (!compression_) return;
    if (compression_ != Compression::None) {
      decompressor_.emplace(*compression_, name_, options_.max_decompressed_bytes);
    }
  }
  decompressor_ ? unpack(stored) : hand_on(stored);
}

void StreamIntake::unpack(std::string_view packed) {
  while (!differs_) {
    const bool direct = transcodes_nothing() && !from_;
    if (!direct) unpacked_.resize(kIntakeBufferBytes);
    const size_t size = decompressor_->unpack(packed, direct ? feed_.reserve() : unpacked_);
    if (size == 0) return;
    direct ? feed_.commit(size) : hand_on({unpacked_.data(), size});
  }
}

void StreamIntake::hand_on(std::string_view unpacked, bool at_end) {
  std::string_view bytes = transcoder_ ? transcoder_->convert(unpacked, at_end) : unpacked;
  if (from_) bytes = pass_over(bytes);
  while (!bytes.empty()) {
    const std::span<char> room = feed_.reserve();
    const size_t size = bytes.copy(room.data(), room.size());
    feed_.commit(size);
    bytes.remove_prefix(size);
  }
}

std::string_view StreamIntake::pass_over(std::string_view bytes) {
  if (differs_) return {};
  const std::string_view before = bytes.substr(0, missing());
  const uint64_t tail_start = from_->offset - from_->tail.size;
  head_ += before.substr(0, from_->head.size - head_.size());
  if (passed_ + before.size() > tail_start) {
    tail_ += before.substr(std::max(tail_start, passed_) - passed_);
  }
  passed_ += before.size();
  differs_ = (head_.size() == from_->head.size && Fingerprint::of(head_) != from_->head) ||
             (missing() == 0 && Fingerprint::of(tail_) != from_->tail);
  if (differs_ || missing() != 0) return {};
  feed_.resume_stream(*from_);
  from_.reset();
  return bytes.substr(before.size());
}

void throw_stream_changed(std::string_view name, const StreamPosition& position) {
  throw RunError(fmt::format(
      "cannot go on with {}: the {} bytes that an earlier run read have changed or are gone; "
      "restore them, or start over with --fresh",
      name, position.offset));
}

}  // namespace frun
