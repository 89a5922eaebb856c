#pragma once

#include <algorithm>
#include <string_view>

namespace frun {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Whether `byte` is any but the first of a UTF-8 character.
inline bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

inline size_t count_characters(std::string_view utf8) {
  return utf8.size() - std::ranges::count_if(utf8, continues_character);
}

}  // namespace frun
