#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/data/types.hpp"

namespace frun {

/// A field's name as JSON has it before the value, `"name":`, to be compared or copied at once.
struct ShortJsonKey {
  std::array<char, 32> text{};
  /// 0 if the name is too long for this, or needs an escape.
  size_t size = 0;
};

struct TypeMembers {
  Schema fields;
  std::string name;
  int nesting = 0;
  int parts = 1;
  /// The same members without all that equality ignores, or null if these are they.
  const TypeMembers* plain = nullptr;
  /// For each field.
  std::vector<ShortJsonKey> json_keys;
};

}  // namespace frun
