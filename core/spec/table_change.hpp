#pragma once

#include <vector>

#include "core/data/value.hpp"

namespace frun {

/// One change to a table, with a value for each of its columns.
struct TableChange {
  enum class Kind : uint8_t { Insert, Delete, Update };

  size_t table = 0;
  Kind kind = Kind::Insert;
  /// Where the table has a primary key, a Delete needs only that.
  std::vector<Value> values;
  /// For an Update: which columns it sets. The key's are among them.
  std::vector<bool> given;
};

}  // namespace frun
