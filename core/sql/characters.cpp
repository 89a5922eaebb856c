#include "core/sql/characters.hpp"

#include <simdjson.h>
#include <utf8proc.h>

#include <array>

namespace frun {

std::optional<Character> first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (size <= 0) return std::nullopt;
  return Character{code, static_cast<size_t>(size)};
}

void append_character(std::string& text, int32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

bool is_well_formed_utf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace frun
