#include "core/data/state_heap.hpp"

#include <utility>

namespace frun {

void StateHeap::reclaim(uint64_t step) {
  if (std::exchange(step_, step) == step) return;
  for (const Released& released : released_) add_to_free_list(released);
  released_.clear();
}

void StateHeap::add_to_free_list(const Released& released) {
  const auto& [block, size_class] = released;
  if (size_class >= free_lists_.size()) free_lists_.resize(size_class + 1);
  std::memcpy(block, static_cast<const void*>(&free_lists_[size_class]), sizeof(void*));
  free_lists_[size_class] = block;
}

}  // namespace frun
