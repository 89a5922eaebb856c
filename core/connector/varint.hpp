#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

// Numbers as Avro and Protobuf write them: seven bits to a byte, the lowest first, with the top bit
// set in all bytes but the last.

namespace frun {

inline constexpr size_t kMaxVarintSize = 10;

constexpr uint64_t to_zigzag_bits(int64_t value) {
  return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
}
constexpr int64_t from_zigzag_bits(uint64_t bits) {
  return static_cast<int64_t>(bits >> 1 ^ -(bits & 1));
}

/// Needs kMaxVarintSize bytes of room, or one for a value below 128.
[[gnu::always_inline]] inline char* write_varint(char* out, uint64_t value) {
  if (value >= 0x80 && value >> 56 == 0) {
    // No branch on the number of bytes.
    uint64_t bytes = (value & 0x0fff'ffff) | (value >> 28) << 32;
    bytes = (bytes & 0x0000'3fff'0000'3fff) | (bytes & 0x0fff'c000'0fff'c000) << 2;
    bytes = (bytes & 0x007f'007f'007f'007f) | (bytes & 0x3f80'3f80'3f80'3f80) << 1;
    const size_t size = (std::bit_width(value) + 6) / 7;
    bytes |= uint64_t{0x0080'8080'8080'8080} >> (64 - 8 * size);
    std::memcpy(out, &bytes, sizeof bytes);
    return out + size;
  }
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out = static_cast<char>(value);
  return out + 1;
}

}  // namespace frun
