#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/connector/varint.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"

// Protobuf's wire format. A message is a series of fields, each a varint tag, which is
// `number << 3 | wire type`, and a value. Readers return the end of what they read, or null if it
// is malformed or does not end by `end`.

namespace frun {

enum class WireType : uint8_t { Varint, Fixed64, Bytes, GroupStart, GroupEnd, Fixed32 };

/// How many messages may enclose one another. As a VARIANT each takes up to two levels.
inline constexpr size_t kMaxProtoNesting = 64;

/// A number's bits; or the bytes of a string, a message, a group or a packed list.
struct WireValue {
  /// The size of the bytes, if there are any.
  uint64_t bits = 0;
  const char* data = "";

  static WireValue of(std::string_view bytes) { return {bytes.size(), bytes.data()}; }
  std::string_view bytes() const { return {data, bits}; }
};

constexpr uint64_t wire_tag(uint32_t number, WireType type) {
  return uint64_t{number} << 3 | static_cast<uint8_t>(type);
}
constexpr WireType wire_type_of(uint64_t tag) { return static_cast<WireType>(tag & 7); }

[[gnu::always_inline]] inline const char* read_wire_varint(const char* at, const char* end,
                                                           uint64_t& value) {
  if (at != end && static_cast<int8_t>(*at) >= 0) {
    value = static_cast<uint8_t>(*at);
    return at + 1;
  }
  uint64_t bits = 0;
#pragma GCC unroll 10
  for (size_t shift = 0; shift < 7 * kMaxVarintSize; shift += 7) {
    if (at == end) break;
    const auto byte = static_cast<uint8_t>(*at++);
    bits |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      value = bits;
      return at;
    }
  }
  return nullptr;
}

/// As `write_varint`, for a tag, which seldom has over two bytes.
[[gnu::always_inline]] inline char* write_wire_tag(char* out, uint64_t tag) {
  if (tag >> 14 != 0) return write_varint(out, tag);
  const bool is_long = tag >= 0x80;
  out[0] = static_cast<char>(tag | (is_long ? 0x80 : 0));
  out[1] = static_cast<char>(tag >> 7);
  return out + (is_long ? 2 : 1);
}

/// The same for a value of any type that is a number.
[[gnu::always_inline]] inline char* write_wire_number(char* out, WireType type, uint64_t bits) {
  if (type == WireType::Varint) return write_varint(out, bits);
  std::memcpy(out, &bits, sizeof bits);
  return out + (type == WireType::Fixed64 ? 8 : 4);
}

/// Reads the value that follows `tag`. Groups may enclose one another `levels` deep.
[[gnu::always_inline]] inline const char* read_wire_value(uint64_t tag, const char* at,
                                                          const char* end, WireValue& value,
                                                          size_t levels = kMaxProtoNesting);

[[gnu::noinline]] inline const char* read_wire_group(uint64_t start_tag, const char* at,
                                                     const char* end, WireValue& value,
                                                     size_t levels) {
  if (levels == 0) return nullptr;
  for (const char* body = at; at != nullptr;) {
    const char* field = at;
    uint64_t tag = 0;
    at = read_wire_varint(at, end, tag);
    if (at == nullptr) break;
    if (tag == wire_tag(start_tag >> 3, WireType::GroupEnd)) {
      value = WireValue::of({body, field});
      break;
    }
    at = read_wire_value(tag, at, end, value, levels - 1);
  }
  return at;
}

inline const char* read_wire_value(uint64_t tag, const char* at, const char* end, WireValue& value,
                                   size_t levels) {
  const WireType type = wire_type_of(tag);
  if (type == WireType::Varint) return read_wire_varint(at, end, value.bits);
  if (type == WireType::Bytes) {
    at = read_wire_varint(at, end, value.bits);
    if (at == nullptr || value.bits > static_cast<size_t>(end - at)) return nullptr;
    value.data = at;
    return at + value.bits;
  }
  if (type == WireType::Fixed64 && end - at >= 8) {
    value.bits = load_unaligned<uint64_t>(at);
    return at + 8;
  }
  if (type == WireType::Fixed32 && end - at >= 4) {
    value.bits = load_unaligned<uint32_t>(at);
    return at + 4;
  }
  if (type != WireType::GroupStart) return nullptr;
  WireValue group;  // Were the call given `value`, that could never stay in registers.
  at = read_wire_group(tag, at, end, group, levels);
  value = group;
  return at;
}

}  // namespace frun
