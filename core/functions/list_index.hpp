#pragma once

#include "core/data/nested.hpp"

namespace frun {

/// Looks into the arrays or maps of one batch, which must all outlive it.
///
/// Finding a place in a list means walking it. So a list that comes twice in a row, as a constant
/// or a lambda's capture does, is indexed, and further looks into it take O(1) or O(log n).
class ListIndex {
 public:
  /// As ItemReader::count and ItemReader::at.
  size_t count(Item list);
  Item at(Item list, size_t index);
  /// As find_in_map.
  std::optional<Item> find(Item map, Item key);

 private:
  /// Whether `items_` are those of `list`.
  bool is_indexed(Item list);

  const char* last_ = nullptr;
  std::vector<Item> items_;
};

}  // namespace frun
