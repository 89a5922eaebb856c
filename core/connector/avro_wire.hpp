#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "core/connector/varint.hpp"
#include "core/data/byte_scan.hpp"
#include "core/data/decimal.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"

// Avro's binary primitives, for the format and for protocols that are made of them.

namespace frun {

inline constexpr size_t kMaxAvroLongSize = kMaxVarintSize;

/// Needs room as `write_varint` does.
[[gnu::always_inline]] inline char* write_avro_long(char* out, int64_t value) {
  return write_varint(out, to_zigzag_bits(value));
}

/// Takes Avro's binary values off the front of some bytes, after which kChunkPadding more are
/// readable. Each function gives false if the bytes are cut off or invalid; the cursor is then
/// spent.
class AvroCursor {
 public:
  AvroCursor() = default;
  explicit AvroCursor(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  const char* at() const { return at_; }
  size_t left() const { return end_ - at_; }
  std::string_view rest() const { return {at_, end_}; }
  /// After a failure: more bytes might have made it succeed.
  bool is_cut_off() const { return at_ > end_; }

  /// Has no branch on the size, which varies from value to value.
  [[gnu::always_inline]] bool read_long(int64_t& value) {
    uint64_t bits = load_unaligned<uint64_t>(at_);
    const uint64_t last = ~bits & 0x8080808080808080;
    if (last == 0) [[unlikely]] {
      uint64_t wide = 0;
      const char* next = read_wide(at_, wide);
      bits = wide;
      if (next == nullptr && left() >= kMaxAvroLongSize) return false;
      at_ = next == nullptr ? end_ + 1 : next;
    } else {
      at_ += std::countr_zero(last) / 8 + 1;
      bits &= last ^ (last - 1);
      bits = (bits & 0x007F007F007F007F) | (bits & 0x7F007F007F007F00) >> 1;
      bits = (bits & 0x00003FFF00003FFF) | (bits & 0x3FFF00003FFF0000) >> 2;
      bits = (bits & 0x000000000FFFFFFF) | (bits & 0x0FFFFFFF00000000) >> 4;
    }
    value = from_zigzag_bits(bits);
    return at_ <= end_;
  }

  /// A size or an index, which is mostly small and never negative.
  [[gnu::always_inline]] bool read_count(size_t& count) {
    if (const auto first = static_cast<uint8_t>(*at_); (first & 0x81) == 0) [[likely]] {
      count = first >> 1;
      return ++at_ <= end_;
    }
    int64_t value = 0;
    const bool read = read_long(value);
    count = static_cast<size_t>(value);
    return read && value >= 0;
  }

  bool read_fixed(size_t size, std::string_view& bytes) {
    bytes = {at_, size};
    const bool fits = size <= left();
    at_ = fits ? at_ + size : end_ + 1;
    return fits;
  }
  [[gnu::always_inline]] bool read_bytes(std::string_view& bytes) {
    size_t size = 0;
    return read_count(size) && read_fixed(size, bytes);
  }
  /// A float, a double or a byte.
  template <class T>
  bool read_plain(T& value) {
    value = load_unaligned<T>(at_);
    at_ += sizeof(T);
    return at_ <= end_;
  }

  /// The number of items in the next block of an array or a map, which is 0 at its end.
  [[gnu::always_inline]] bool read_item_count(size_t& count) {
    // The low bit is the sign. A negative count is followed by the block's size.
    if ((*at_ & 1) == 0) return read_count(count);
    int64_t given = 0;
    size_t size = 0;
    if (!read_long(given)) return false;
    count = static_cast<size_t>(magnitude(given));
    return read_count(size);
  }

 private:
  /// A number of 9 or 10 bytes. Null for a longer one.
  [[gnu::noinline]] static const char* read_wide(const char* at, uint64_t& bits) {
    bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(*at++);
      bits |= uint64_t{byte & 0x7FU} << shift;
      if (byte < (shift == 63 ? 2 : 0x80)) return at;
    }
    return nullptr;
  }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace frun
