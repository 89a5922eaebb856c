#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"

// Eight decimal digits at a time, one in each byte of a word, the first in the lowest.

namespace frun {

static_assert(std::endian::native == std::endian::little);

inline constexpr uint64_t kEightZeroChars = 0x3030'3030'3030'3030;

/// The 1 to 8 characters at `data` as digits, padded with leading zeros. Reads no other byte.
inline uint64_t load_digits(const char* data, size_t size) {
  const auto part = [data]<class T>(size_t at) {
    return uint64_t{load_unaligned<T>(data + at)} << (8 * at);
  };
  const uint64_t chars = size >= 4
                             ? part.operator()<uint32_t>(0) | part.operator()<uint32_t>(size - 4)
                             : part.operator()<uint8_t>(0) | part.operator()<uint8_t>(size / 2) |
                                   part.operator()<uint8_t>(size - 1);
  return (chars ^ kEightZeroChars) << (8 * (8 - size));
}

/// Nonzero if any byte exceeds 9.
constexpr uint64_t non_digits(uint64_t digits) {
  return ((digits + 0x7676'7676'7676'7676) | digits) & 0x8080'8080'8080'8080;
}

/// In each byte, the two-digit number that starts there.
constexpr uint64_t digit_pairs(uint64_t digits) { return digits * 10 + (digits >> 8); }

constexpr uint64_t number_from_digits(uint64_t digits) {
  const uint64_t pairs = digit_pairs(digits) & 0x00ff'00ff'00ff'00ff;
  const uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000'ffff'0000'ffff;
  return static_cast<uint32_t>(fours * 10'000 + (fours >> 32));
}

/// Of 1 to 16 digits, from whose start at least 8 bytes are readable.
inline int64_t number_from_padded_digits(const char* at, int size) {
  const auto first = [](const char* digits, int count) {
    return number_from_digits((load_unaligned<uint64_t>(digits) ^ kEightZeroChars)
                              << (64 - 8 * count));
  };
  if (size <= 8) [[likely]]
    return static_cast<int64_t>(first(at, size));
  return static_cast<int64_t>(first(at, size - 8) * 100'000'000 + first(at + size - 8, 8));
}

/// Splits each number below 100 into its byte and the next, which must be zero. Numbers are at
/// least two bytes apart, and `places` has 0x0f in the byte of each.
constexpr uint64_t split_pairs(uint64_t pairs, uint64_t places) {
  const uint64_t tens = (pairs * 103 >> 10) & places;
  return tens | (pairs - tens * 10) << 8;
}

/// `number` is below 10^8.
constexpr uint64_t digits_from_number(uint32_t number) {
  const uint64_t fours = number / 10'000 | uint64_t{number % 10'000} << 32;
  const uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000'007f'0000'007f;
  return split_pairs(hundreds | (fours - hundreds * 100) << 16, 0x000f'000f'000f'000f);
}

/// Writes all eight `chars`, and keeps the first `size`.
inline char* store_chars(char* out, uint64_t chars, size_t size) {
  std::memcpy(out, &chars, sizeof chars);
  return out + size;
}

/// Writes the last `size` of the eight digits of `number`, and overwrites eight bytes.
inline char* store_digits(char* out, uint32_t number, size_t size) {
  return store_chars(out, (digits_from_number(number) | kEightZeroChars) >> (8 * (8 - size)), size);
}

}  // namespace frun
