#include "formats/xml/xml_entities.hpp"

#include <fmt/core.h>

#include <charconv>

#include "core/data/text.hpp"
#include "formats/xml/xml_markup.hpp"
#include "formats/xml/xml_names.hpp"

namespace frun {
namespace {

bool is_predefined_entity(std::string_view name) {
  return name == "amp" || name == "lt" || name == "gt" || name == "quot" || name == "apos";
}

/// `digits` follow `&#`.
bool is_character_reference(std::string_view digits) {
  const bool is_hex = digits.starts_with('x');
  const char* end = digits.data() + digits.size();
  uint32_t code = 0;
  const auto read = std::from_chars(digits.data() + (is_hex ? 1 : 0), end, code, is_hex ? 16 : 10);
  return read.ec == std::errc() && read.ptr == end && code != 0 && code <= 0x10FFFF &&
         (code < 0xD800 || code > 0xDFFF);
}

/// Quotes are escaped, so that the text may stand in an attribute.
std::string entity_text(std::string_view value) {
  std::string text;
  for (const char c : value) {
    if (c == '"' || c == '\'') {
      text += c == '"' ? "&quot;" : "&apos;";
    } else {
      text += c;
    }
  }
  return text;
}

}  // namespace

void XmlEntities::declare(std::string_view doctype) {
  constexpr std::string_view kDeclaration = "<!ENTITY";
  if (doctype == doctype_) return;
  doctype_ = doctype;
  entities_.clear();
  for (size_t at = 0; (at = doctype.find_first_of("<\"'", at)) != std::string_view::npos;) {
    const std::string_view rest = doctype.substr(at);
    const size_t skipped = rest[0] == '<' ? xml_opaque_size(rest) : rest.find(rest[0], 1);
    if (skipped == std::string_view::npos) return;
    at += rest[0] == '<' ? std::max<size_t>(skipped, 1) : skipped + 1;
    if (!rest.starts_with(kDeclaration)) continue;
    TextScanner scanner(rest.substr(kDeclaration.size()));
    scanner.skip_space();
    const std::string_view name = scanner.take_while(continues_xml_name);
    scanner.skip_space();
    std::optional<std::string> value;
    for (const char quote : {'"', '\''}) {
      if (value || !scanner.accept(quote)) continue;
      value = entity_text(scanner.take_while([quote](char c) { return c != quote; }));
    }
    entities_.emplace(name, std::move(value));
  }
}

bool XmlEntities::expand(std::string_view text, std::string& out, std::string& fault) {
  if (text.find('&') == std::string_view::npos) {
    out += text;
    return true;
  }
  budget_ = kFreeBytes + kGrowth * text.size();
  return copy(text, 0, out, fault);
}

bool XmlEntities::copy(std::string_view text, size_t depth, std::string& out, std::string& fault) {
  size_t copied = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '<' && at + 1 < text.size() && (text[at + 1] == '!' || text[at + 1] == '?')) {
      at += std::clamp<size_t>(xml_opaque_size(text.substr(at)), 1, text.size() - at) - 1;
    }
    if (text[at] != '&') continue;
    TextScanner reference(text.substr(at + 1));
    const bool is_character = reference.accept('#');
    const std::string_view name = reference.take_while(continues_xml_name);
    if (name.empty() || !reference.accept(';') || (is_character && !is_character_reference(name))) {
      fault = fmt::format("\"{}\" starts no valid reference; write an ampersand as &amp;",
                          excerpt(text.substr(at, name.size() + (is_character ? 2 : 1))));
      return false;
    }
    if (is_character || is_predefined_entity(name)) continue;
    out += text.substr(copied, at - copied);
    if (!replace(name, depth, out, fault)) return false;
    copied = at + name.size() + 2;
  }
  out += text.substr(copied);
  return true;
}

bool XmlEntities::replace(std::string_view name, size_t depth, std::string& out,
                          std::string& fault) {
  const auto refuse = [&](std::string_view why) {
    fault = fmt::format("the entity &{}; {}", excerpt(name), why);
    return false;
  };
  const auto entity = entities_.find(name);
  if (entity == entities_.end()) {
    return refuse("is not declared in the document; write the character itself, or its number");
  }
  if (!entity->second) return refuse("is external, and those are never loaded");
  const std::string& text = *entity->second;
  if (depth == kMaxDepth)
    return refuse(fmt::format("nests deeper than the limit of {}", kMaxDepth));
  if (text.size() > budget_) {
    return refuse(fmt::format("takes the record past the limit of {} times its size", kGrowth));
  }
  if (text.find('<') != std::string::npos) return refuse("holds markup, which is not supported");
  budget_ -= text.size();
  return copy(text, depth + 1, out, fault);
}

}  // namespace frun
