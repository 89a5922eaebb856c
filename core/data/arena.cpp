#include "core/data/arena.hpp"

#include <algorithm>
#include <bit>

namespace frun {

void Arena::add_slab(size_t at_least) {
  constexpr size_t kMaxSlabSize = 16 * kHugePageSize;
  spare_size_ = std::max(at_least, next_slab_size_);
  next_slab_size_ = std::min(std::bit_ceil(spare_size_) * 2, kMaxSlabSize);
  spare_ = slabs_.emplace_back(spare_size_, Pages::Fill::Undefined).data();
}

}  // namespace frun
