#include "formats/xml/xml_markup.hpp"

#include <array>
#include <utility>

#include "core/data/byte_scan.hpp"
#include "formats/xml/xml_names.hpp"

namespace frun {
namespace {

constexpr size_t kXmlUnended = std::string_view::npos;

/// After the `>` of a tag, or at a `<` that comes before it.
size_t xml_tag_end(std::string_view text, size_t from) {
  char quote = 0;
  for (size_t at = from; at < text.size(); ++at) {
    const char c = text[at];
    if (c > '>') continue;
    if (c == '<') return at;
    if (c == '>' && quote == 0) return at + 1;
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    }
  }
  return kXmlUnended;
}

size_t xml_doctype_size(std::string_view text) {
  bool in_subset = false;
  for (size_t at = 1; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '>' && !in_subset) return at + 1;
    if (c == '[' || c == ']') in_subset = c == '[';
    if (c == '"' || c == '\'') at = text.find(c, at + 1);
    if (c == '<') {
      const size_t opaque = xml_opaque_size(text.substr(at));
      if (opaque != 0) at = opaque == kXmlUnended ? opaque : at + opaque - 1;
    }
    if (at == kXmlUnended) break;
  }
  return kXmlUnended;
}

/// The next `<` that may start opaque markup, or a tag whose name starts as `name` does.
size_t next_xml_candidate(std::string_view text, size_t at, std::string_view name) {
  const auto first = static_cast<int8_t>(name.front());
  const auto last = static_cast<int8_t>(name.back());
  for (; at + name.size() + 1 + sizeof(ByteVector) <= text.size(); at += sizeof(ByteVector)) {
    const char* bytes = text.data() + at;
    const ByteVector next = load_vector(bytes + 1);
    const ByteVector opens = (next == first) & (load_vector(bytes + name.size()) == last);
    const ByteVector closes = (next == '/') & (load_vector(bytes + 2) == first) &
                              (load_vector(bytes + name.size() + 1) == last);
    const uint32_t found =
        true_lanes((load_vector(bytes) == '<') & (opens | closes | (next == '!') | (next == '?')));
    if (found != 0) return at + std::countr_zero(found);
  }
  return text.find('<', at);
}

}  // namespace

size_t xml_opaque_size(std::string_view text) {
  using Brackets = std::pair<std::string_view, std::string_view>;
  for (const auto& [open, close] : {Brackets{"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}}) {
    if (open.starts_with(text)) return kXmlUnended;
    if (!text.starts_with(open)) continue;
    const size_t end = text.find(close, open.size());
    return end == kXmlUnended ? end : end + close.size();
  }
  return 0;
}

std::optional<XmlMarkup> read_xml_markup(std::string_view text, bool is_whole) {
  using Kind = XmlMarkup::Kind;
  constexpr std::string_view kDoctype = "<!DOCTYPE";
  const auto ending = [&](size_t size, Kind kind, std::string_view name = {}) {
    if (size != kXmlUnended) return std::optional(XmlMarkup{kind, text.substr(0, size), name});
    return is_whole && !text.empty() ? std::optional(XmlMarkup{Kind::Malformed, text})
                                     : std::nullopt;
  };
  if (text.size() < 2) return ending(kXmlUnended, Kind::Malformed);
  if (text[1] == '?') {
    return ending(xml_opaque_size(text), Kind::Instruction, leading_xml_name(text.substr(2)));
  }
  if (text[1] == '!') {
    if (const size_t size = xml_opaque_size(text); size != 0) return ending(size, Kind::Other);
    if (text.starts_with(kDoctype)) return ending(xml_doctype_size(text), Kind::Doctype);
  }
  const size_t name_at = text[1] == '/' ? 2 : 1;
  const std::string_view name = leading_xml_name(text.substr(name_at));
  if (name.empty()) return ending(text.find('<', 1), Kind::Malformed);
  const size_t end = xml_tag_end(text, name_at + name.size());
  if (end == kXmlUnended && !is_whole) return std::nullopt;
  const size_t size = std::min(end, text.size());
  if (name_at == 2) return ending(size, text[size - 1] == '>' ? Kind::End : Kind::Malformed, name);
  return ending(size, text.substr(0, size).ends_with("/>") ? Kind::Empty : Kind::Start, name);
}

std::optional<std::string_view> find_xml_attribute(std::string_view tag, std::string_view name) {
  TextScanner scanner(tag);
  scanner.take_while([](char c) { return !is_ascii_space(c); });
  while (scanner.skip_space()) {
    const std::string_view found = scanner.take_while(continues_xml_name);
    scanner.take_while([](char c) { return c == '=' || is_ascii_space(c); });
    const char quote = scanner.accept('"') ? '"' : '\'';
    if (quote == '\'' && !scanner.accept(quote)) break;
    const std::string_view value = scanner.take_while([quote](char c) { return c != quote; });
    if (found == name) return value;
    scanner.accept(quote);
  }
  return std::nullopt;
}

std::optional<size_t> XmlEndSearch::find(std::string_view text, bool is_whole) {
  const std::string_view name = text.substr(1, name_size_);
  while (open_ != 0) {
    at_ = std::min(next_xml_candidate(text, at_, name), text.size());
    const std::string_view rest = text.substr(at_);
    if (rest.size() > name.size() + 2 && rest[1] == '/' && rest[name.size() + 2] == '>' &&
        rest.substr(2).starts_with(name)) {
      at_ += name.size() + 3;
      --open_;
      continue;
    }
    const std::optional<XmlMarkup> markup = read_xml_markup(rest, is_whole);
    if (!markup) return std::nullopt;
    at_ += markup->text.size();
    if (markup->name != name || markup->kind == XmlMarkup::Kind::Instruction) continue;
    if (markup->kind == XmlMarkup::Kind::Start || markup->kind == XmlMarkup::Kind::Empty) {
      nests_ = true;
      open_ += markup->kind == XmlMarkup::Kind::Start ? 1 : 0;
    } else {
      --open_;
    }
  }
  return at_;
}

}  // namespace frun
