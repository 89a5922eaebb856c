#pragma once

#include <compare>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/data/unaligned.hpp"

namespace frun {

/// A 16-byte view of a string. Short strings are held inline, and longer ones are not owned.
///
///     | size (4) | the bytes, zero-padded (12)     |   size <= 12
///     | size (4) | first bytes (4) | pointer (8)   |   otherwise
///
/// All zero bytes are the empty string. `view()` of a short string points into this object.
class StringRef {
 public:
  static constexpr size_t kInlineSize = 12;

  StringRef() = default;
  explicit StringRef(std::string_view text) {
    const size_t size = text.size();
    const char* data = text.data();
    // Overlapping loads of fixed width: a memcpy of `size` bytes would be a call.
    if (size >= 4) {
      head_ = size | uint64_t{load_unaligned<uint32_t>(data)} << 32;
      if (size > kInlineSize) {
        tail_ = reinterpret_cast<uintptr_t>(data);
      } else if (size >= 8) {
        tail_ = load_unaligned<uint64_t>(data + size - 8) >> (8 * (kInlineSize - size));
      } else {
        tail_ = uint64_t{load_unaligned<uint32_t>(data + size - 4)} >> (8 * (8 - size));
      }
    } else {
      head_ = size;
      for (size_t i = 0; i < size; ++i)
        head_ |= uint64_t{load_unaligned<uint8_t>(data + i)} << (32 + 8 * i);
    }
  }

  /// The same without a branch, for a text after whose start kInlineSize bytes are readable.
  static StringRef from_padded(std::string_view text) {
    const size_t size = text.size();
    const bool is_long = size > kInlineSize;
    const char* mask = kByteMasks + kInlineSize - (is_long ? kInlineSize : size);
    const uint64_t inline_tail =
        load_unaligned<uint64_t>(text.data() + 4) & load_unaligned<uint64_t>(mask + 4);
    const uint64_t pointer = reinterpret_cast<uintptr_t>(text.data());
    StringRef string;
    string.head_ =
        size | uint64_t{load_unaligned<uint32_t>(text.data()) & load_unaligned<uint32_t>(mask)}
                   << 32;
    string.tail_ = inline_tail ^ ((inline_tail ^ pointer) & -uint64_t{is_long});
    return string;
  }

  size_t size() const { return static_cast<uint32_t>(head_); }
  bool is_inline() const { return size() <= kInlineSize; }
  const char* data() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return is_inline() ? reinterpret_cast<const char*>(this) + 4
                       : reinterpret_cast<const char*>(tail_);
  }
  std::string_view view() const { return {data(), size()}; }

  /// The same long string, whose bytes were copied to `bytes`.
  StringRef moved_to(const char* bytes) const {
    StringRef moved = *this;
    moved.tail_ = reinterpret_cast<uintptr_t>(bytes);
    return moved;
  }

  /// The two halves. Together they identify a short string.
  uint64_t head() const { return head_; }
  uint64_t tail() const { return tail_; }

  friend bool operator==(const StringRef& a, const StringRef& b) {
    // Arranged so that the one branch is not taken for short strings, equal or not.
    const uint64_t heads_differ = a.head_ ^ b.head_;
    const uint64_t tails_differ = a.tail_ ^ b.tail_;
    const bool decided =
        (heads_differ | uint64_t{tails_differ == 0} | uint64_t{a.is_inline()}) != 0;
    return decided ? (heads_differ | tails_differ) == 0 : a.view() == b.view();
  }
  friend std::strong_ordering operator<=>(const StringRef& a, const StringRef& b) {
    if (a.prefix() != b.prefix()) return a.prefix() <=> b.prefix();
    return a.view() <=> b.view();
  }

 private:
  /// Ones, then zeros.
  static constexpr char kByteMasks[2 * kInlineSize] =
      "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";

  uint32_t prefix() const { return __builtin_bswap32(head_ >> 32); }

  uint64_t head_ = 0;
  uint64_t tail_ = 0;
};

}  // namespace frun
