#include "core/functions/list_index.hpp"

#include <utility>

namespace frun {

bool ListIndex::is_indexed(Item list) {
  if (std::exchange(last_, list.bytes().data()) != list.bytes().data()) {
    items_.clear();
    return false;
  }
  if (items_.empty()) {
    for (const Item item : ItemReader(list)) items_.push_back(item);
  }
  return true;
}

size_t ListIndex::count(Item list) {
  return is_indexed(list) ? items_.size() : ItemReader(list).count();
}

Item ListIndex::at(Item list, size_t index) {
  if (!is_indexed(list)) return ItemReader(list).at(index);
  return index < items_.size() ? items_[index] : Item();
}

std::optional<Item> ListIndex::find(Item map, Item key) {
  if (!is_indexed(map)) return find_in_map(map, key);
  for (size_t low = 0, high = items_.size() / 2; low < high;) {
    const size_t middle = (low + high) / 2;
    const auto order = items_[2 * middle] <=> key;
    if (order == 0) return items_[2 * middle + 1];
    order < 0 ? low = middle + 1 : high = middle;
  }
  return std::nullopt;
}

}  // namespace frun
