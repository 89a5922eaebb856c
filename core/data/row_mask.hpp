#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace frun {

/// The most rows that a batch holds; small enough for its columns to stay in cache.
inline constexpr size_t kBatchRows = 2048;

/// A set of rows of one batch. Empty when default-constructed.
class RowMask {
 public:
  static constexpr size_t kWords = kBatchRows / 64;

  static RowMask all() { return ~RowMask(); }
  /// Rows 0 to `count` - 1.
  static RowMask first(size_t count) {
    RowMask mask;
    for (size_t i = 0; i < count / 64; ++i) mask.words_[i] = ~uint64_t{0};
    if (count % 64 != 0) mask.words_[count / 64] = (uint64_t{1} << (count % 64)) - 1;
    return mask;
  }
  /// The rows below `count` for which `holds(row)`.
  template <class Predicate>
  static RowMask where(size_t count, Predicate holds) {
    RowMask mask;
    for (size_t first = 0; first < count; first += 64) {
      uint64_t word = 0;
      for (size_t row = first; row < count && row < first + 64; ++row) {
        word |= uint64_t{holds(row)} << (row - first);
      }
      mask.words_[first / 64] = word;
    }
    return mask;
  }

  bool test(size_t row) const { return (words_[row / 64] >> (row % 64) & 1) != 0; }
  void set(size_t row) { words_[row / 64] |= uint64_t{1} << (row % 64); }
  void reset(size_t row) { words_[row / 64] &= ~(uint64_t{1} << (row % 64)); }
  uint64_t word(size_t index) const { return words_[index]; }
  uint64_t& word(size_t index) { return words_[index]; }

  size_t count() const {
    size_t total = 0;
    for (const uint64_t word : words_) total += std::popcount(word);
    return total;
  }
  bool any() const { return *this != RowMask(); }
  bool none() const { return !any(); }

  RowMask& operator&=(const RowMask& other) {
    for (size_t i = 0; i < kWords; ++i) words_[i] &= other.words_[i];
    return *this;
  }
  RowMask& operator|=(const RowMask& other) {
    for (size_t i = 0; i < kWords; ++i) words_[i] |= other.words_[i];
    return *this;
  }
  friend RowMask operator&(RowMask a, const RowMask& b) { return a &= b; }
  friend RowMask operator|(RowMask a, const RowMask& b) { return a |= b; }
  friend RowMask operator~(RowMask a) {
    for (uint64_t& word : a.words_) word = ~word;
    return a;
  }
  bool operator==(const RowMask&) const = default;

  /// Calls `fn(row)` for each row, in order. Runs of rows become plain counted loops.
  template <class Fn>
  void for_each(Fn&& fn) const {
    for (size_t i = 0; i < kWords; ++i) {
      uint64_t word = words_[i];
      if (word == ~uint64_t{0}) {
        for (size_t row = i * 64; row < i * 64 + 64; ++row) fn(row);
      } else {
        for (; word != 0; word &= word - 1) fn(i * 64 + std::countr_zero(word));
      }
    }
  }

 private:
  std::array<uint64_t, kWords> words_{};
};

}  // namespace frun
