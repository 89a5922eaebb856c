#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "core/data/text_scanner.hpp"

namespace frun {

/// The `namespaces` option, turned around: the prefix that each URI goes by.
using XmlPrefixes = std::map<std::string, std::string, std::less<>>;

constexpr bool starts_xml_name(char c) {
  return (to_ascii_lower(c) >= 'a' && to_ascii_lower(c) <= 'z') || c == '_' || c == ':' ||
         static_cast<int8_t>(c) < 0;
}
constexpr bool continues_xml_name(char c) {
  return starts_xml_name(c) || is_ascii_digit(c) || c == '-' || c == '.';
}

/// The name at the front of `text`; empty if there is none.
inline std::string_view leading_xml_name(std::string_view text) {
  if (text.empty() || !starts_xml_name(text[0])) return {};
  return TextScanner(text).take_while(continues_xml_name);
}

constexpr std::string_view xml_local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}
constexpr std::string_view xml_prefix(std::string_view name) {
  const size_t colon = name.find(':');
  return name.substr(0, colon == std::string_view::npos ? 0 : colon);
}

constexpr bool declares_xml_namespace(std::string_view attribute) {
  return attribute == "xmlns" || attribute.starts_with("xmlns:");
}
/// Which prefix such an attribute declares; empty for the default namespace.
constexpr std::string_view declared_xml_prefix(std::string_view attribute) {
  return attribute == "xmlns" ? std::string_view() : xml_local_name(attribute);
}

/// The prefix by which paths know `name`, which is in the namespace `uri`: the one that `prefixes`
/// has for it, else its own. If that is taken by another namespace, it is one that no path can
/// spell.
inline std::string_view known_xml_prefix(const XmlPrefixes& prefixes, std::string_view name,
                                         std::string_view uri) {
  if (const auto listed = prefixes.find(uri); listed != prefixes.end()) return listed->second;
  const std::string_view own = xml_prefix(name);
  for (const auto& [other_uri, prefix] : prefixes) {
    if (prefix == own && !uri.empty()) return "?";
  }
  return own;
}

}  // namespace frun
