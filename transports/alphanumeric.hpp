#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace frun {

/// `write_alphanumeric` writes blocks of this size, so may overwrite as much past its text.
inline constexpr size_t kAlphanumericBlock = 32;

/// Writes `size` random ASCII letters and digits. With the same `key`, a shorter text is the start
/// of a longer one.
inline void write_alphanumeric(char* out, size_t size, uint64_t key) {
  using Words = uint32_t __attribute__((vector_size(kAlphanumericBlock)));
  using Pairs = uint16_t __attribute__((vector_size(kAlphanumericBlock)));
  using Bytes = int8_t __attribute__((vector_size(kAlphanumericBlock)));
  constexpr uint16_t kAlphabetSize = 62;
  constexpr uint32_t kStride = 0x9e3779b9;
  const auto scale_to_alphabet = [](Pairs& fractions) {
    uint16_t lanes[kAlphanumericBlock / 2];
    std::memcpy(lanes, &fractions, sizeof lanes);
    for (uint16_t& lane : lanes) lane = static_cast<uint16_t>(uint32_t{lane} * kAlphabetSize >> 16);
    std::memcpy(&fractions, lanes, sizeof lanes);
  };

  Words counters = Words{0, 1, 2, 3, 4, 5, 6, 7} * kStride + static_cast<uint32_t>(key);
  for (size_t at = 0; at < size; at += kAlphanumericBlock, counters += 8 * kStride) {
    Words words = (counters ^ counters >> 16) * 0x7feb352d + static_cast<uint32_t>(key >> 32);
    words = (words ^ words >> 15) * 0x846ca68b;
    // Each 16 bits are a fraction, whose first two digits in base 62 are two characters.
    auto first = reinterpret_cast<Pairs>(words ^ words >> 16);
    Pairs second = first * kAlphabetSize;
    scale_to_alphabet(first);
    scale_to_alphabet(second);
    auto text = reinterpret_cast<Bytes>(first | second << 8);
    text += '0' + ((text > 9) & ('A' - '9' - 1)) + ((text > 35) & ('a' - 'Z' - 1));
    std::memcpy(out + at, &text, sizeof text);
  }
}

}  // namespace frun
