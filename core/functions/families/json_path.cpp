#include "core/functions/families/json_path.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace frun {

void JsonPath::add_key(Item key) {
  const std::string_view name = Variant(key).content().string(scratch_);
  const bool is_identifier =
      !name.empty() && !absl::ascii_isdigit(name.front()) &&
      std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  if (!text_.empty()) text_ += '.';
  if (!is_identifier) text_ += '"';
  for (const char c : name) {
    if (c == '"' || c == '\\') text_ += '\\';
    text_ += c;
  }
  if (!is_identifier) text_ += '"';
}

void JsonPath::add_index(size_t index) { text_ += fmt::format("[{}]", index); }

Item JsonPath::item() {
  encoded_.clear();
  encoded_.add_string(text_);
  return encoded_.item();
}

}  // namespace frun
