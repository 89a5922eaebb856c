#pragma once

#include <string>
#include <string_view>

#include "formats/json/json_flavor.hpp"

// Binary values as strings, in each spelling but Array.

namespace frun {

/// Base58 takes time that grows with the square of the size.
inline constexpr size_t kMaxBase58Bytes = 1024;

/// False if `text` is not in that spelling.
bool read_spelled_bytes(JsonFlavor::Bytes spelling, std::string_view text, std::string& bytes);
/// Throws RunError for a value that is too long.
void write_spelled_bytes(JsonFlavor::Bytes spelling, std::string_view bytes, std::string& text);

}  // namespace frun
