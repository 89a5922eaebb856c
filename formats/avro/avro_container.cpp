#include "formats/avro/avro_container.hpp"

#include <fmt/core.h>
#include <snappy.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#include <array>

#include "core/connector/decompressor.hpp"
#include "core/data/memory.hpp"
#include "core/data/text.hpp"
#include "formats/avro/avro_cursor.hpp"

namespace frun {
namespace {

constexpr size_t kAvroMarkerSize = 16;
/// By AvroCodec.
constexpr auto kAvroCodecNames =
    std::to_array<std::string_view>({"null", "deflate", "snappy", "zstandard", "bzip2", "xz"});
constexpr int kRawDeflateWindow = -MAX_WBITS;

enum class Unpacked : uint8_t { Whole, Corrupt, TooLarge };

void append_avro_long(std::string& out, size_t value) {
  std::array<char, kMaxAvroLongSize> bytes;
  out.append(bytes.data(), write_avro_long(bytes.data(), static_cast<int64_t>(value)));
}

void append_avro_bytes(std::string& out, std::string_view bytes) {
  append_avro_long(out, bytes.size());
  out += bytes;
}

/// What follows a Snappy block.
std::string snappy_checksum(std::string_view records) {
  const uint32_t sum = __builtin_bswap32(static_cast<uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(records.data()), records.size())));
  return {reinterpret_cast<const char*>(&sum), sizeof sum};
}

/// Appends what `fill(room)` writes, until that returns 0.
template <class Fill>
Unpacked unpack_in_steps(std::string& out, Fill fill) {
  constexpr size_t kStep = size_t{64} << 10;
  for (const size_t start = out.size(); out.size() - start <= kMaxAvroBlockBytes;) {
    const size_t used = out.size();
    out.resize(used + kStep);
    const size_t size = fill(std::span(out).subspan(used));
    out.resize(used + size);
    if (size == 0) return Unpacked::Whole;
    note_allocation(size);
  }
  return Unpacked::TooLarge;
}

void point_zlib_at(z_stream& stream, std::string_view in) {
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.data()));
  stream.avail_in = in.size();
}

/// Python's writers leave a part of zlib's checksum after the data, so surplus bytes are allowed.
Unpacked unpack_deflate(std::string_view packed, std::string& out) {
  z_stream stream{};
  if (inflateInit2(&stream, kRawDeflateWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
  point_zlib_at(stream, packed);
  int state = Z_OK;
  const Unpacked result = unpack_in_steps(out, [&](std::span<char> room) {
    stream.next_out = reinterpret_cast<Bytef*>(room.data());
    stream.avail_out = room.size();
    if (state == Z_OK) state = inflate(&stream, Z_NO_FLUSH);
    return room.size() - stream.avail_out;
  });
  return result == Unpacked::Whole && state != Z_STREAM_END ? Unpacked::Corrupt : result;
}

Unpacked unpack_snappy(std::string_view packed, std::string& out) {
  const size_t packed_size = packed.size() - std::min(packed.size(), sizeof(uint32_t));
  size_t size = 0;
  if (!snappy::GetUncompressedLength(packed.data(), packed_size, &size)) return Unpacked::Corrupt;
  if (size > kMaxAvroBlockBytes) return Unpacked::TooLarge;
  // No element of Snappy's grows by more.
  constexpr size_t kMaxRatio = 22;
  if (size > kMaxRatio * packed_size) return Unpacked::Corrupt;
  note_allocation(size);
  out.resize(out.size() + size);
  char* records = out.data() + out.size() - size;
  const bool whole = snappy::RawUncompress(packed.data(), packed_size, records) &&
                     snappy_checksum({records, size}) == packed.substr(packed_size);
  return whole ? Unpacked::Whole : Unpacked::Corrupt;
}

Unpacked unpack_member(Compression compression, std::string_view packed, std::string& out) {
  Decompressor decompressor(compression, "the block", 2 * kMaxAvroBlockBytes);
  try {
    const Unpacked result = unpack_in_steps(
        out, [&](std::span<char> room) { return decompressor.unpack(packed, room); });
    if (result == Unpacked::Whole) decompressor.finish();
    return result;
  } catch (const MemoryExhausted&) {
    throw;
  } catch (const RunError&) {
    return Unpacked::Corrupt;
  }
}

std::string pack_deflate(std::string_view records) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kRawDeflateWindow, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, records.size()), '\0');
  point_zlib_at(stream, records);
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const int state = deflate(&stream, Z_FINISH);
  FRUN_ASSERT(state == Z_STREAM_END);
  packed.resize(stream.total_out);
  return packed;
}

std::string pack_block(AvroCodec codec, std::string_view records) {
  if (codec == AvroCodec::Deflate) return pack_deflate(records);
  std::string packed;
  if (codec == AvroCodec::Snappy) {
    snappy::Compress(records.data(), records.size(), &packed);
    return packed += snappy_checksum(records);
  }
  FRUN_ASSERT(codec == AvroCodec::Zstandard);
  packed.resize(ZSTD_compressBound(records.size()));
  const size_t size =
      ZSTD_compress(packed.data(), packed.size(), records.data(), records.size(), 1);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

}  // namespace

AvroContainer AvroContainer::for_writing(std::string schema, AvroCodec codec) {
  const XXH128_hash_t hash = XXH3_128bits(schema.data(), schema.size());
  return {std::move(schema), codec, {reinterpret_cast<const char*>(&hash), kAvroMarkerSize}};
}

std::optional<AvroContainer> AvroContainer::take_header(std::string_view& bytes) {
  AvroWalker walker;
  walker.start(bytes.substr(kAvroMagic.size()));
  std::string_view schema;
  std::string_view codec = kAvroCodecNames[0];
  std::string_view marker;
  const auto read_entry = [&] {
    std::string_view key;
    std::string_view value;
    if (!walker.in.read_bytes(key) || !walker.in.read_bytes(value)) return false;
    if (key == "avro.schema") schema = value;
    if (key == "avro.codec") codec = value;
    return true;
  };
  if (!walker.each_item(read_entry) || !walker.in.read_fixed(kAvroMarkerSize, marker)) {
    if (walker.in.is_cut_off() && bytes.size() <= 2 * kMaxAvroSchemaBytes) return std::nullopt;
    throw RunError("the header of the Avro file is damaged");
  }
  const auto* known = std::ranges::find(kAvroCodecNames, codec);
  if (known == kAvroCodecNames.end()) {
    throw RunError(fmt::format("the Avro file's codec \"{}\" is not supported", excerpt(codec)));
  }
  bytes = walker.in.rest();
  return AvroContainer{std::string(schema), static_cast<AvroCodec>(known - kAvroCodecNames.begin()),
                       std::string(marker)};
}

std::string AvroContainer::header() const {
  std::string out(kAvroMagic);
  append_avro_long(out, 2);
  append_avro_bytes(out, "avro.schema");
  append_avro_bytes(out, schema);
  append_avro_bytes(out, "avro.codec");
  append_avro_bytes(out, kAvroCodecNames[static_cast<size_t>(codec)]);
  append_avro_long(out, 0);
  return out + marker;
}

std::optional<AvroContainer::Block> AvroContainer::first_block(std::string_view bytes) const {
  AvroCursor in(bytes);
  Block block;
  size_t size = 0;
  std::string_view end;
  const bool has_head = in.read_count(block.records) && in.read_count(size);
  if (has_head && size > kMaxRecordBytes) {
    throw RunError(
        fmt::format("the Avro file is damaged, or has a block of over {} MiB, which is "
                    "the limit",
                    kMaxRecordBytes >> 20));
  }
  if (has_head && in.read_fixed(size, block.packed)) in.read_fixed(kAvroMarkerSize, end);
  if (in.is_cut_off()) return std::nullopt;
  if (end != marker) throw RunError("the Avro file is damaged: a block lacks its sync marker");
  block.size = in.at() - bytes.data();
  return block;
}

std::string AvroContainer::unpack(const Block& block, std::string& out) const {
  const size_t start = out.size();
  const Unpacked result = [&] {
    switch (codec) {
      case AvroCodec::Deflate: return unpack_deflate(block.packed, out);
      case AvroCodec::Snappy: return unpack_snappy(block.packed, out);
      case AvroCodec::Zstandard: return unpack_member(Compression::Zstd, block.packed, out);
      case AvroCodec::Bzip2: return unpack_member(Compression::Bzip2, block.packed, out);
      case AvroCodec::Xz: return unpack_member(Compression::Xz, block.packed, out);
      case AvroCodec::Null: break;
    }
    FRUN_UNREACHABLE();
  }();
  if (result == Unpacked::Whole) return {};
  out.resize(start);
  return fmt::format(
      "a {} block of {} records {}", kAvroCodecNames[static_cast<size_t>(codec)], block.records,
      result == Unpacked::Corrupt
          ? "is damaged"
          : fmt::format("unpacks to over {} MiB, which is the limit", kMaxAvroBlockBytes >> 20));
}

void AvroContainer::append_block(std::string& out, size_t count, std::string_view records) const {
  append_avro_long(out, count);
  if (codec == AvroCodec::Null) {
    append_avro_bytes(out, records);
  } else {
    append_avro_bytes(out, pack_block(codec, records));
  }
  out += marker;
}

}  // namespace frun
