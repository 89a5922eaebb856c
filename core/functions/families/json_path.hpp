#pragma once

#include <string>

#include "core/data/variant.hpp"

namespace frun {

/// Whether `item`, a VARIANT or NULL, holds that kind of value.
inline bool holds_kind(Item item, VariantKind kind) {
  return !item.is_null() && Variant(item).kind() == kind;
}

/// The way down to a part of a VARIANT, such as `a."b.c"[2]`.
class JsonPath {
 public:
  /// A key that is not an identifier is quoted. `key` holds a string.
  void add_key(Item key);
  /// From 1.
  void add_index(size_t index);

  /// `truncate` takes it to go back up.
  size_t size() const { return text_.size(); }
  void truncate(size_t size) { text_.resize(size); }

  /// As a VARCHAR, valid until the next call.
  Item item();

 private:
  std::string text_;
  std::string scratch_;
  ItemWriter encoded_;
};

}  // namespace frun
