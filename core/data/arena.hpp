#pragma once

#include <vector>

#include "core/data/pages.hpp"

namespace frun {

/// Hands out uninitialized memory that never moves, and frees it all at once. Its slabs start
/// small and double, so an empty operator costs nothing and a large one lies on huge pages.
class Arena {
 public:
  /// Aligned to 8 bytes, as long as every size is a multiple of 8.
  std::byte* allocate(size_t size) {
    if (size > spare_size_) add_slab(size);
    std::byte* bytes = spare_;
    spare_ += size;
    spare_size_ -= size;
    return bytes;
  }

 private:
  void add_slab(size_t at_least);

  std::vector<Pages> slabs_;
  std::byte* spare_ = nullptr;
  size_t spare_size_ = 0;
  size_t next_slab_size_ = 1024;
};

}  // namespace frun
