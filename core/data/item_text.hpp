#pragma once

#include "core/data/nested.hpp"

// The text of a scalar of any type, through which the functions of text.hpp are chosen.

namespace frun {

/// Adds the value that `text` spells, as `parse_value` reads it; or adds nothing, and gives false.
/// `type` is not nested.
bool add_from_text(ItemWriter& out, const DataType& type, std::string_view text);

/// Writes `item` as the `write_` function of its type does. It is not NULL, and `type` is not
/// stored as a string. `trim_zeros` is for a DECIMAL.
char* write_scalar_item(char* out, const DataType& type, Item item, bool trim_zeros);

}  // namespace frun
