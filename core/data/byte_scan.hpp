#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/data/unaligned.hpp"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

// Searches for special bytes, many at a time. A `Match` takes a vector of signed bytes of any
// width and compares it, as in `[](auto bytes) { return (bytes == '"') | (bytes == '\n'); }`.

namespace frun {

using ShortVector = int8_t __attribute__((vector_size(16)));

/// One bit for each lane of a comparison's result.
inline uint32_t true_lanes(ShortVector lanes) {
#if defined(__SSE2__)
  return _mm_movemask_epi8(reinterpret_cast<__m128i>(lanes));
#else
  // The product gathers the top bit of each byte in its top byte.
  const auto gather = [](uint64_t half) {
    return (half & 0x8080'8080'8080'8080) * 0x0002'0408'1020'4081 >> 56;
  };
  const auto halves = std::bit_cast<std::array<uint64_t, 2> >(lanes);
  return gather(halves[0]) | gather(halves[1]) << 8;
#endif
}

#if defined(__AVX2__)
using ByteVector = int8_t __attribute__((vector_size(32)));
inline uint32_t true_lanes(ByteVector lanes) {
  return _mm256_movemask_epi8(reinterpret_cast<__m256i>(lanes));
}
#else
using ByteVector = ShortVector;
#endif

template <class Vector = ByteVector>
Vector load_vector(const void* bytes) {
  return load_unaligned<Vector>(bytes);
}

inline constexpr size_t kScanBlockSize = 64;

/// One bit for each of the kScanBlockSize bytes at `block`, which must all be readable.
template <class Match>
uint64_t match_block(const char* block, const Match& match) {
  uint64_t found = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < kScanBlockSize; i += sizeof(ByteVector)) {
    found |= uint64_t{true_lanes(match(load_vector(block + i)))} << i;
  }
  return found;
}

/// As `match_block`, for fewer bytes, and reads nothing outside them.
template <class Match>
uint64_t match_short(const char* bytes, size_t size, const Match& match) {
  const auto from_both_ends = [&]<class Vector>() {
    const size_t last = size - sizeof(Vector);
    return true_lanes(match(load_vector<Vector>(bytes))) |
           uint64_t{true_lanes(match(load_vector<Vector>(bytes + last)))} << last;
  };
  if (size >= sizeof(ByteVector) && size <= 2 * sizeof(ByteVector)) {
    return from_both_ends.template operator()<ByteVector>();
  }
  if (size >= sizeof(ShortVector) && size <= 2 * sizeof(ShortVector)) {
    return from_both_ends.template operator()<ShortVector>();
  }
  std::array<char, kScanBlockSize> copy{};
  if (size != 0) std::memcpy(copy.data(), bytes, size);
  return match_block(copy.data(), match) & ((uint64_t{1} << size) - 1);
}

template <class Match>
size_t count_bytes(std::string_view text, const Match& match) {
  size_t count = 0;
  for (; text.size() >= kScanBlockSize; text.remove_prefix(kScanBlockSize)) {
    count += std::popcount(match_block(text.data(), match));
  }
  return count + std::popcount(match_short(text.data(), text.size(), match));
}

/// Visits the matching bytes of a text in order. It reads nothing outside the text.
template <class Match>
class ByteCursor {
 public:
  ByteCursor(std::string_view text, size_t from, Match match) : text_(text), match_(match) {
    seek(from);
  }

  /// The offset of the next match. After the last, the text's size, once.
  size_t next() {
    while (found_ == 0) seek(block_ + kScanBlockSize);
    const size_t offset = block_ + std::countr_zero(found_);
    found_ &= found_ - 1;
    return offset;
  }

  /// Goes on at `offset`, which is at most the text's size.
  void seek(size_t offset) {
    block_ = offset;
    const size_t left = text_.size() - offset;
    const char* block = text_.data() + offset;
    found_ = left >= kScanBlockSize ? match_block(block, match_)
                                    : match_short(block, left, match_) | uint64_t{1} << left;
  }

 private:
  std::string_view text_;
  Match match_;
  size_t block_ = 0;
  uint64_t found_ = 0;
};

/// The offset of the first match at or after `from`, or the text's size.
template <class Match>
size_t find_byte(std::string_view text, size_t from, Match match) {
  return ByteCursor(text, from, match).next();
}

/// Copies part of `text`, and may overwrite a ShortVector's bytes after the end that it gives.
inline char* copy_part(std::string_view text, size_t from, size_t to, char* out) {
  if (to - from <= sizeof(ShortVector) && from + sizeof(ShortVector) <= text.size()) [[likely]] {
    std::memcpy(out, text.data() + from, sizeof(ShortVector));
  } else {
    std::memcpy(out, text.data() + from, to - from);
  }
  return out + (to - from);
}

/// Matches one byte.
struct ByteIs {
  char byte;

  template <class Vector>
  Vector operator()(Vector bytes) const {
    return bytes == static_cast<int8_t>(byte);
  }
};

/// Visits the places of a needle in a text, from left to right and without overlap. An empty needle
/// has none.
class Occurrences {
 public:
  Occurrences(std::string_view text, std::string_view needle)
      : text_(text),
        needle_(needle),
        starts_(text, needle.empty() ? text.size() : 0, {needle.empty() ? '\0' : needle[0]}) {}

  /// The offset of the next. After the last, the text's size, once.
  size_t next() {
    size_t at = starts_.next();
    if (needle_.size() == 1) return at;
    while (at != text_.size() && !text_.substr(at).starts_with(needle_)) at = starts_.next();
    if (at != text_.size()) starts_.seek(at + needle_.size());
    return at;
  }

 private:
  std::string_view text_;
  std::string_view needle_;
  ByteCursor<ByteIs> starts_;
};

}  // namespace frun
