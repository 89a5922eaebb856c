#pragma once

#include <bit>
#include <vector>

#include "core/data/arena.hpp"
#include "core/data/string_ref.hpp"

namespace frun {

/// Holds the variable-sized parts of an operator's state, chiefly long strings.
///
/// Released blocks stay readable until `reclaim` is called for a later step.
/// So batches may point into state for a whole step, even at rows that the step deletes.
///
/// Threads: owned by one partition.
class StateHeap {
 public:
  /// Uninitialized, and aligned to 8 bytes.
  std::byte* allocate(size_t size) {
    const SizeClass size_class = classify(size);
    if (size_class.index < free_lists_.size() && free_lists_[size_class.index] != nullptr) {
      std::byte* block = free_lists_[size_class.index];
      std::memcpy(static_cast<void*>(&free_lists_[size_class.index]), block, sizeof(void*));
      return block;
    }
    return arena_.allocate(size_class.size);
  }
  void release(const void* block, size_t size) {
    released_.push_back({static_cast<std::byte*>(const_cast<void*>(block)), classify(size).index});
  }

  /// Releases a block that no batch points into, which may then be used again at once.
  void recycle(void* block, size_t size) {
    add_to_free_list({static_cast<std::byte*>(block), classify(size).index});
  }

  StringRef copy(const StringRef& text) {
    if (text.is_inline()) return text;
    auto* bytes = reinterpret_cast<char*>(allocate(text.size()));
    std::memcpy(bytes, text.data(), text.size());
    return text.moved_to(bytes);
  }
  void release(const StringRef& text) {
    if (!text.is_inline()) release(text.data(), text.size());
  }

  /// Called before any work in a step: lets blocks that earlier steps released be used again.
  void reclaim(uint64_t step);

 private:
  struct SizeClass {
    size_t index;
    size_t size;
  };
  struct Released {
    std::byte* block;
    size_t size_class;
  };

  /// Multiples of 8 up to 128 bytes, then eight classes for each doubling.
  static SizeClass classify(size_t size) {
    const size_t shift = std::bit_width((size - 1) | 127) - 4;
    const size_t steps = ((size - 1) >> shift) + 1;
    return {(shift - 3) * 8 + steps, steps << shift};
  }

  void add_to_free_list(const Released& released);

  Arena arena_;
  /// For each size class, a list linked through the blocks' first bytes.
  std::vector<std::byte*> free_lists_;
  std::vector<Released> released_;
  uint64_t step_ = 0;
};

}  // namespace frun
