#include "transports/file/file_stream.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/data/error.hpp"
#include "transports/file/mapped_reading.hpp"

namespace frun {
namespace {

/// Enough for any signature or byte-order mark.
constexpr size_t kSignatureBytes = 16;

std::string read_piece(const InputFile& file, size_t offset, size_t limit) {
  std::string piece(limit, '\0');
  piece.resize(file.read_at(offset, piece));
  return piece;
}

}  // namespace

FileStream::FileStream(const InputFile& file, const FileReadOptions& options, Feed& feed,
                       std::optional<StreamPosition> from)
    : file_(file),
      feed_(feed),
      max_read_(options.buffer_size_bytes),
      offset_(file.position()),
      intake_(feed, file.name(), options, std::move(from)) {
  intake_.peek(read_piece(file, offset_, kSignatureBytes));
}

bool FileStream::catch_up(const std::stop_token& stop) {
  while (intake_.missing() != 0 && !intake_.differs()) {
    if (stop.stop_requested()) return true;
    const uint64_t skipped = intake_.skippable();
    intake_.skip(skipped);
    offset_ += skipped;
    const size_t wanted = std::min<uint64_t>(intake_.missing(), StreamPosition::kFingerprintBytes);
    const size_t size = (intake_.is_plain() ? fetch(offset_ + wanted) : fetch()).size();
    if (size == 0) {
      intake_.drain();
      break;
    }
    take(size);
  }
  return intake_.missing() == 0 && !intake_.differs();
}

bool FileStream::read_to(size_t end, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const size_t size = fetch(end).size();
    if (size == 0) return true;
    take(size);
  }
  return false;
}

bool FileStream::read_settled(size_t size, size_t end, const std::stop_token& stop) {
  if (intake_.is_plain()) offset_ = lend_mapped_file(file_, offset_, size, feed_, stop);
  if (!read_to(end, stop)) return false;
  // Files of /sys are shorter than they say.
  if (offset_ < size && file_.size() != size) {
    throw RunError(
        fmt::format("{} was truncated while it was being read: it had {} bytes, of "
                    "which {} were read",
                    file_.name(), size, offset_));
  }
  return true;
}

std::span<const char> FileStream::fetch(size_t end) {
  if (offset_ >= end) return {};
  const std::span<char> room = intake_.reserve();
  const size_t wanted = std::min({room.size(), max_read_, end - offset_});
  return room.first(file_.read_at(offset_, room.first(wanted)));
}

void FileStream::take(size_t size) {
  offset_ += size;
  intake_.commit(size);
}

Compression compression_of(const InputFile& file, const UnpackOptions& options) {
  if (!options.decompress) return Compression::None;
  return *compression_of(read_piece(file, file.position(), kSignatureBytes), true);
}

std::string preview_file(const InputFile& file, const UnpackOptions& options, size_t limit) {
  size_t offset = file.position();
  const Compression compression = compression_of(file, options);
  if (compression == Compression::None) return read_piece(file, offset, limit);

  Decompressor decompressor(compression, file.name(), options.max_decompressed_bytes);
  std::string head(limit, '\0');
  size_t filled = 0;
  std::string piece;
  std::string_view packed;
  try {
    while (filled < limit) {
      const size_t size = decompressor.unpack(packed, std::span(head).subspan(filled));
      filled += size;
      if (size != 0) continue;
      packed = piece = read_piece(file, offset, limit);
      if (piece.empty()) break;
      offset += piece.size();
    }
  } catch (const RunError&) {
    // The run reports it, after the rows before it.
  }
  head.resize(filled);
  return head;
}

}  // namespace frun
