#pragma once

#include "core/data/hash.hpp"

namespace frun {

/// Hashes and compares encoded rows: some words, then some StringRefs. Where their numbers are
/// template arguments, the loops unroll.
template <size_t kWords = std::dynamic_extent, size_t kStrings = std::dynamic_extent>
class RowShape {
 public:
  RowShape() = default;
  RowShape(size_t words, size_t strings) : words_(words), strings_(strings) {}

  size_t size() const { return words() * 8 + strings() * sizeof(StringRef); }

  uint64_t hash(const std::byte* row) const {
    uint64_t hash = 0x8bb84b93962eacc9;
    for (size_t i = 0; i < words(); ++i) hash = hash_word(hash, word(row, i));
    for (size_t i = 0; i < strings(); ++i) hash = hash_string(hash, string(row, i));
    return hash;
  }

  bool equal(const std::byte* a, const std::byte* b) const {
    uint64_t difference = 0;
    for (size_t i = 0; i < words(); ++i) difference |= word(a, i) ^ word(b, i);
    for (size_t i = 0; difference == 0 && i < strings(); ++i) {
      if (string(a, i) != string(b, i)) return false;
    }
    return difference == 0;
  }

 private:
  size_t words() const { return kWords == std::dynamic_extent ? words_ : kWords; }
  size_t strings() const { return kStrings == std::dynamic_extent ? strings_ : kStrings; }

  static uint64_t word(const std::byte* row, size_t index) {
    uint64_t word = 0;
    std::memcpy(&word, row + index * 8, sizeof word);
    return word;
  }
  const StringRef& string(const std::byte* row, size_t index) const {
    return reinterpret_cast<const StringRef*>(row + words() * 8)[index];
  }

  size_t words_ = 0;
  size_t strings_ = 0;
};

}  // namespace frun
