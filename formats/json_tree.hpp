#pragma once

#include <rapidjson/document.h>

#include <optional>
#include <span>
#include <string_view>

// JSON that describes records, such as a schema. Never the records themselves.

namespace frun {

using JsonTree = rapidjson::Value;

/// Any depth is safe. False if `text` is no JSON.
bool parse_json_tree(std::string_view text, rapidjson::Document& document);

// Each of these gives nothing if `tree` is no object, or has no such member of that type.

const JsonTree* json_member(const JsonTree& tree, const char* name);
std::string_view json_string_member(const JsonTree& tree, const char* name);
std::optional<int64_t> json_integer_member(const JsonTree& tree, const char* name);
std::span<const JsonTree> json_array_member(const JsonTree& tree, const char* name);

inline std::string_view json_string_of(const JsonTree& string) {
  return {string.GetString(), string.GetStringLength()};
}

}  // namespace frun
