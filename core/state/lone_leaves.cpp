#include "core/state/lone_leaves.hpp"

namespace frun {

LoneLeaves::LoneLeaves(const IndexFormat& format)
    : stride_(format.stride(0)),
      page_bytes_(std::bit_floor(8 * (sizeof(IndexNode) + format.lone_capacity() * stride_))) {}

IndexNode* LoneLeaves::make(size_t entries, IndexRoot& owner) {
  while (shelves_.size() <= entries) {
    const size_t bytes = sizeof(IndexNode) + shelves_.size() * stride_;
    shelves_.push_back({bytes, page_bytes_ / bytes});
  }
  Shelf& shelf = shelves_[entries];
  if (shelf.holes.empty()) shelf.holes.push_back(append(shelf));
  IndexNode* place = shelf.holes.back();
  shelf.holes.pop_back();
  return new (place)
      IndexNode{.size = static_cast<uint8_t>(entries), .is_lone = true, .owner = &owner};
}

void LoneLeaves::forget_retired() {
  for (Shelf& shelf : shelves_) shelf.idle_holes = shelf.holes.size();
  for (IndexNode* leaf : retired_) {
    std::vector<IndexNode*>& holes = shelves_[leaf->size].holes;
    new (leaf) IndexNode{.hole_number = holes.size()};
    holes.push_back(leaf);
  }
  retired_.clear();

  // Some holes stay, so that a size whose leaves come and go moves none.
  constexpr size_t kPagesPerIdlePage = 32;
  for (Shelf& shelf : shelves_) {
    const size_t allowed = (1 + shelf.pages.size() / kPagesPerIdlePage) * shelf.leaves_per_page;
    for (; shelf.idle_holes > allowed; --shelf.idle_holes) shrink(shelf);
  }
}

IndexNode* LoneLeaves::append(Shelf& shelf) {
  if (shelf.pages.empty() || shelf.used_in_last_page == shelf.leaves_per_page) {
    shelf.pages.push_back(pages_.allocate(page_bytes_));
    shelf.used_in_last_page = 0;
  }
  ++shelf.used_in_last_page;
  return shelf.last();
}

void LoneLeaves::shrink(Shelf& shelf) {
  IndexNode* last = shelf.last();
  IndexNode* hole = shelf.holes.back();
  if (last->is_lone) {
    std::memcpy(hole, last, shelf.leaf_bytes);
    last->owner->move_to(hole);
  } else {
    hole->hole_number = last->hole_number;
    shelf.holes[hole->hole_number] = hole;
  }
  shelf.holes.pop_back();
  if (--shelf.used_in_last_page != 0) return;
  pages_.recycle(shelf.pages.back(), page_bytes_);
  shelf.pages.pop_back();
  shelf.used_in_last_page = shelf.leaves_per_page;
}

}  // namespace frun
