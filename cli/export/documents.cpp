#include "cli/export/documents.hpp"

#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>
#include <re2/re2.h>

#include "core/data/error.hpp"
#include "core/sql/characters.hpp"

// yaml-cpp's emitter leaves "yes" and "1" unquoted, and does not keep the end of a block exact.

namespace frun {
namespace {

/// Of the characters that YAML refuses, or takes for the end of a line.
bool needs_yaml_escape(int32_t code) {
  return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
         code == 0xfeff || code == 0xfffe || code == 0xffff;
}

std::string yaml_line(const std::string& text) {
  static const RE2 word(R"((--)?[A-Za-z/][-\w./=]*)");
  static const RE2 keyword("(?i)y|n|yes|no|on|off|true|false|null");
  if (RE2::FullMatch(text, word) && !RE2::FullMatch(text, keyword)) return text;
  std::string quoted = "\"";
  std::string_view rest = text;
  while (const auto character = first_character(rest)) {
    const int32_t code = character->code;
    if (code == '\n' || code == '\r') {
      quoted += code == '\n' ? "\\n" : "\\r";
    } else if (needs_yaml_escape(code)) {
      quoted += fmt::format("\\u{:04x}", code);
    } else {
      if (code == '"' || code == '\\') quoted += '\\';
      quoted += rest.substr(0, character->size);
    }
    rest.remove_prefix(character->size);
  }
  return quoted + '"';
}

/// Whether `|` keeps it as it is, with no further indicator.
bool fits_yaml_block(std::string_view text) {
  if (text.size() < 2 || text.back() != '\n') return false;
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\n'; };
  if (is_blank(text.front()) || is_blank(text[text.size() - 2])) return false;
  while (const auto character = first_character(text)) {
    if (needs_yaml_escape(character->code) && !is_blank(text.front())) return false;
    text.remove_prefix(character->size);
  }
  return true;
}

std::string string_in(const rapidjson::Value& value) {
  return {value.GetString(), value.GetStringLength()};
}

/// `indent` is that of a block's lines.
std::string yaml_leaf(const rapidjson::Value& value, const std::string& indent) {
  if (value.IsObject()) return "{}";
  if (value.IsArray()) return "[]";
  if (value.IsBool()) return value.GetBool() ? "true" : "false";
  if (value.IsInt64()) return std::to_string(value.GetInt64());
  const std::string text = string_in(value);
  if (!fits_yaml_block(text)) return yaml_line(text);
  static const RE2 line_start("\n([^\n])");
  std::string block = "|\n" + text.substr(0, text.size() - 1);
  RE2::GlobalReplace(&block, line_start, '\n' + indent + R"(\1)");
  return block;
}

bool has_yaml_children(const rapidjson::Value& value) {
  return (value.IsObject() && !value.ObjectEmpty()) || (value.IsArray() && !value.Empty());
}

/// Goes on where `out` ends, which may be after the dash of a list's item.
void append_yaml(const rapidjson::Value& value, const std::string& indent, std::string& out) {
  if (!has_yaml_children(value)) {
    out += yaml_leaf(value, indent) + '\n';
    return;
  }
  const std::string deeper = indent + "  ";
  const auto start_line = [&] { out += out.ends_with('\n') ? indent : ""; };
  if (value.IsArray()) {
    for (const rapidjson::Value& item : value.GetArray()) {
      start_line();
      out += "- ";
      append_yaml(item, deeper, out);
    }
    return;
  }
  for (const auto& member : value.GetObject()) {
    start_line();
    out += yaml_line(string_in(member.name));
    out += has_yaml_children(member.value) ? ":\n" : ": ";
    append_yaml(member.value, deeper, out);
  }
}

}  // namespace

std::string indented_json(const std::string& json) {
  rapidjson::StringStream in(json.c_str());
  rapidjson::StringBuffer out;
  rapidjson::PrettyWriter writer(out);
  writer.SetIndent(' ', 2);
  FRUN_ASSERT(rapidjson::Reader().Parse(in, writer));
  return std::string(out.GetString()) + '\n';
}

std::string yaml_of_json(const std::string& json) {
  rapidjson::Document document;
  document.Parse(json.c_str());
  FRUN_ASSERT(!document.HasParseError());
  std::string yaml;
  append_yaml(document, "", yaml);
  return yaml;
}

}  // namespace frun
