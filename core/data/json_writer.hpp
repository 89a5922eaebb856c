#pragma once

#include "core/data/nested.hpp"

namespace frun {

/// Appends `item`, of any `type`, as compact JSON text that JsonReader reads back. A key that is
/// not a string becomes one that holds its JSON text.
void append_json(std::string& out, const DataType& type, Item item);

/// The same text at the start of `room`, which only grows.
std::string_view json_text(std::string& room, const DataType& type, Item item);

/// `text` as a JSON string, with its quotes.
std::string json_quoted(std::string_view text);

}  // namespace frun
