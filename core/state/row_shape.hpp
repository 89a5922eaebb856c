#pragma once

#include "core/data/hash.hpp"
#include "core/data/prefetch.hpp"
#include "core/data/unaligned.hpp"

namespace frun {

/// Hashes and compares encoded rows: some bytes, then some StringRefs. Where the numbers of words
/// and strings are template arguments, the loops unroll. The word after a row must be readable.
template <size_t kWords = std::dynamic_extent, size_t kStrings = std::dynamic_extent>
class RowShape {
 public:
  RowShape(size_t fixed_size, size_t strings)
      : fixed_size_(fixed_size),
        strings_(strings),
        last_word_mask_(~uint64_t{0} >> (-fixed_size % 8 * 8)) {}

  size_t size() const { return fixed_size_ + strings() * sizeof(StringRef); }

  uint64_t hash(const std::byte* row) const {
    uint64_t hash = 0x8bb84b93962eacc9;
    if (words() > kMaxFoldedWords) {
      hash = hash_bytes(hash, {reinterpret_cast<const char*>(row), fixed_size_});
    } else {
      for (size_t i = 0; i < words(); ++i) hash = hash_word(hash, word(row, i));
    }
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

  /// The row need not be initialized.
  void prefetch_strings(const std::byte* row) const {
    for (size_t i = 0; i < strings(); ++i) prefetch_line(string(row, i).data());
  }

 private:
  /// Folding a word has to wait for the last, which is slow for many.
  static constexpr size_t kMaxFoldedWords = 8;

  size_t words() const { return kWords == std::dynamic_extent ? (fixed_size_ + 7) / 8 : kWords; }
  size_t strings() const { return kStrings == std::dynamic_extent ? strings_ : kStrings; }
  StringRef string(const std::byte* row, size_t index) const {
    return load_unaligned<StringRef>(row + fixed_size_ + index * sizeof(StringRef));
  }
  uint64_t word(const std::byte* row, size_t index) const {
    const auto word = load_unaligned<uint64_t>(row + index * 8);
    return index + 1 == words() ? word & last_word_mask_ : word;
  }

  size_t fixed_size_;
  size_t strings_;
  uint64_t last_word_mask_;
};

}  // namespace frun
