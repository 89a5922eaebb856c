#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace frun {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Whether `byte` is any but the first of a UTF-8 character.
inline bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

inline size_t count_characters(std::string_view utf8) {
  return utf8.size() - std::ranges::count_if(utf8, continues_character);
}

struct Character {
  int32_t code;
  size_t size;
};

/// Nothing if `text` is empty or does not start with valid UTF-8.
std::optional<Character> first_character(std::string_view text);
void append_character(std::string& text, int32_t code);
bool is_well_formed_utf8(std::string_view text);

}  // namespace frun
