#pragma once

#include <optional>
#include <string>
#include <string_view>

// Avro's object container files: a header with the schema, then blocks of records.

namespace frun {

inline constexpr std::string_view kAvroMagic = "Obj\x01";
/// Of a block's records, once they are decompressed.
inline constexpr size_t kMaxAvroBlockBytes = size_t{64} << 20;

enum class AvroCodec : uint8_t { Null, Deflate, Snappy, Zstandard, Bzip2, Xz };

/// Where it reads, kChunkPadding readable bytes must follow.
struct AvroContainer {
  struct Block {
    size_t records = 0;
    std::string_view packed;
    /// With its head and its marker.
    size_t size = 0;
  };

  std::string schema;
  AvroCodec codec = AvroCodec::Null;
  /// The 16 bytes that end the header and each block.
  std::string marker;

  /// With a marker that follows from the schema, so that equal runs write equal bytes.
  static AvroContainer for_writing(std::string schema, AvroCodec codec);

  /// Takes the header off the front of `bytes`. Nothing if it is cut off; throws RunError if it is
  /// invalid.
  static std::optional<AvroContainer> take_header(std::string_view& bytes);
  std::string header() const;

  /// The block that starts `bytes`. Nothing if it is cut off; throws RunError if its end cannot be
  /// found.
  std::optional<Block> first_block(std::string_view bytes) const;
  /// Appends the records of a compressed block, or else gives the reason why it cannot.
  std::string unpack(const Block& block, std::string& out) const;
  void append_block(std::string& out, size_t count, std::string_view records) const;
};

}  // namespace frun
