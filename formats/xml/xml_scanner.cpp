#include "formats/xml/xml_scanner.hpp"

#include <fmt/core.h>

#include "core/connector/text_input.hpp"

namespace frun {
namespace {

constexpr std::string_view kXmlJunkFault = "this text stands outside any element, so is not XML";

/// Of what stands between documents. Joined files may each have a byte-order mark.
bool is_xml_junk(std::string_view text) {
  return !trim_ascii_space(without_byte_order_mark(trim_ascii_space(text))).empty();
}

XmlUnit xml_over_limit(std::string_view text, std::string_view what) {
  return {.text = text,
          .fault = fmt::format("{} is over the limit of {} KiB", what, kMaxXmlContextBytes >> 10),
          .is_fatal = true};
}

}  // namespace

XmlScanner::XmlScanner(std::span<const XmlRecordPath::Step> steps, const XmlPrefixes& prefixes,
                       const XmlPlace& place)
    : steps_(steps), prefixes_(&prefixes) {
  for (std::string_view rest = place.start_tags; const auto tag = read_xml_markup(rest, true);) {
    enter(*tag, steps_within(*tag));
    rest.remove_prefix(tag->text.size());
  }
  place_ = place;
}

std::optional<XmlUnit> XmlScanner::next(std::string_view& text, Ending ending) {
  using Kind = XmlMarkup::Kind;
  const bool is_whole = ending != Ending::GoesOn;
  for (size_t at = 0; (at = text.find('<')) != std::string_view::npos;) {
    const std::string_view rest = text.substr(at);
    if (const std::string_view before = text.substr(0, at); open_.empty() && is_xml_junk(before)) {
      text = rest;
      return XmlUnit{before, std::string(kXmlJunkFault)};
    }
    if (!search_) {
      const std::optional<XmlMarkup> markup = read_xml_markup(rest, is_whole);
      if (!markup) break;
      const bool is_start = markup->kind == Kind::Start || markup->kind == Kind::Empty;
      if (is_start && open_.empty() && place_.has_record) start_document();
      const uint32_t steps = is_start ? steps_within(*markup) : 0;
      if (steps >> steps_.size() == 0) {
        text = rest.substr(markup->text.size());
        if (auto fault = is_start ? enter(*markup, steps) : take_markup(*markup)) return fault;
        continue;
      }
      search_.emplace(*markup);
    }
    const std::optional<size_t> size = search_->find(rest, is_whole);
    if (!size) break;
    text = rest;
    return take_element(text, *size);
  }
  const bool ends = ending == Ending::Ends || (is_whole && open_.empty() && !text.empty());
  return ends ? end_text(text) : std::nullopt;
}

XmlUnit XmlScanner::take_element(std::string_view& text, size_t size) {
  XmlUnit unit{.text = text.substr(0, size), .nests = search_->nests()};
  text.remove_prefix(size);
  search_.reset();
  place_.has_record = true;
  return unit;
}

std::optional<XmlUnit> XmlScanner::take_markup(const XmlMarkup& markup) {
  using Kind = XmlMarkup::Kind;
  if (markup.kind == Kind::End) return leave(markup);
  if (markup.kind == Kind::Malformed) return XmlUnit{markup.text, "this tag is malformed"};
  if (markup.kind == Kind::Instruction && markup.name == "xml") {
    std::optional<XmlUnit> cut_off;
    std::string_view tag = markup.text;
    if (!open_.empty()) cut_off = end_text(tag);
    start_document();
    constexpr size_t kMaxEncodingName = 64;
    place_.encoding =
        find_xml_attribute(markup.text, "encoding").value_or("").substr(0, kMaxEncodingName);
    return cut_off;
  }
  if (markup.kind == Kind::Doctype && open_.empty()) {
    if (markup.text.size() > kMaxXmlContextBytes) return xml_over_limit(markup.text, "the DOCTYPE");
    if (place_.has_record) start_document();
    place_.doctype = markup.text;
  }
  return std::nullopt;
}

std::optional<XmlUnit> XmlScanner::enter(const XmlMarkup& tag, uint32_t steps) {
  if (!open_.empty() && !place_.has_record && place_.other_element.empty()) {
    place_.other_element = excerpt(tag.name);
  }
  if (tag.kind == XmlMarkup::Kind::Empty) {
    place_.has_record |= open_.empty();
    return std::nullopt;
  }
  if (open_.size() == kMaxXmlNesting) {
    return XmlUnit{
        .text = tag.text,
        .fault = fmt::format("elements nest deeper than the limit of {}", kMaxXmlNesting),
        .is_fatal = true};
  }
  if (place_.start_tags.size() + tag.text.size() > kMaxXmlContextBytes) {
    return xml_over_limit(tag.text, "the size of the open start tags");
  }
  open_.push_back({place_.start_tags.size(), steps});
  place_.start_tags += tag.text;
  return std::nullopt;
}

std::optional<XmlUnit> XmlScanner::leave(const XmlMarkup& tag) {
  size_t level = open_.size();
  while (level != 0 && leading_xml_name(tag_of(level - 1).substr(1)) != tag.name) --level;
  if (level == 0) return XmlUnit{tag.text, "this end tag has no start tag"};
  std::string fault;
  if (level != open_.size()) {
    fault = fmt::format("the element <{}> has no end tag",
                        excerpt(leading_xml_name(tag_of(level).substr(1))));
  }
  place_.start_tags.resize(open_[level - 1].offset);
  open_.resize(level - 1);
  if (open_.empty()) {
    if (!place_.has_record && !place_.other_element.empty()) {
      fault = fmt::format(
          "`record_path` matches no element of this document, whose root <{}> holds <{}>",
          excerpt(tag.name), place_.other_element);
    }
    // The next start tag or DOCTYPE is of another document.
    place_.has_record = true;
  }
  return fault.empty() ? std::nullopt : std::optional(XmlUnit{tag.text, std::move(fault)});
}

std::optional<XmlUnit> XmlScanner::end_text(std::string_view& text) {
  const std::string_view rest = std::exchange(text, text.substr(text.size()));
  std::string fault;
  if (search_) {
    fault = fmt::format("the element <{}> has no end tag",
                        excerpt(leading_xml_name(rest.substr(rest.find('<') + 1))));
  } else if (!open_.empty()) {
    fault = fmt::format("the document is cut off before {}", excerpt(end_tags()));
  } else if (is_xml_junk(rest)) {
    fault = kXmlJunkFault;
  }
  start_document();
  return fault.empty() ? std::nullopt : std::optional(XmlUnit{rest, std::move(fault)});
}

void XmlScanner::start_document() {
  place_.encoding.clear();
  place_.doctype.clear();
  place_.start_tags.clear();
  place_.has_record = false;
  place_.other_element.clear();
  open_.clear();
  search_.reset();
}

uint32_t XmlScanner::steps_within(const XmlMarkup& tag) const {
  const uint32_t candidates = open_.empty() ? 1 : open_.back().steps;
  uint32_t steps = 0;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if ((candidates >> i & 1) == 0) continue;
    if (steps_[i].at_any_depth) steps |= 1U << i;
    if (has_name(tag, steps_[i].name)) steps |= 2U << i;
  }
  return steps;
}

bool XmlScanner::has_name(const XmlMarkup& tag, std::string_view name) const {
  if (name == "*") return true;
  if (prefixes_->empty()) return tag.name == name;
  if (xml_local_name(tag.name) != xml_local_name(name)) return false;
  const std::string_view prefix = xml_prefix(tag.name);
  const std::string declaration = prefix.empty() ? "xmlns" : fmt::format("xmlns:{}", prefix);
  std::optional<std::string_view> uri = find_xml_attribute(tag.text, declaration);
  for (size_t level = open_.size(); !uri && level != 0; --level) {
    uri = find_xml_attribute(tag_of(level - 1), declaration);
  }
  return known_xml_prefix(*prefixes_, tag.name, uri.value_or("")) == xml_prefix(name);
}

std::string_view XmlScanner::tag_of(size_t level) const {
  const size_t end = level + 1 == open_.size() ? place_.start_tags.size() : open_[level + 1].offset;
  return std::string_view(place_.start_tags).substr(0, end).substr(open_[level].offset);
}

std::string XmlScanner::end_tags() const {
  std::string tags;
  for (size_t level = open_.size(); level != 0; --level) {
    tags.append("</").append(leading_xml_name(tag_of(level - 1).substr(1))).append(">");
  }
  return tags;
}

}  // namespace frun
