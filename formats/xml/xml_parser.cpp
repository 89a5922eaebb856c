#include "formats/xml/xml_parser.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "core/connector/text_input.hpp"

namespace frun {
namespace {

/// With its tree, so much text stays in a core's cache.
constexpr size_t kXmlRunBytes = size_t{24} << 10;

/// Text in UTF-16 or UTF-32 has been converted by its byte-order mark.
bool is_read_as_utf8(std::string_view encoding) {
  return encoding.empty() || TextScanner(encoding).accept_word("utf");
}

bool nests_too_deeply(const XmlRecord& record) {
  // Each level takes two tags, and seven bytes.
  if (record.text.size() < 7 * kMaxXmlNesting) return false;
  size_t depth = 0;
  for (pugi::xml_node node = record.element; node;
       node = next_xml_node(node, record.element, depth)) {
    if (depth == kMaxXmlNesting && node.type() == pugi::node_element) return true;
  }
  return false;
}

std::string describe_parse_fault(const pugi::xml_parse_result& result, std::string_view source,
                                 ptrdiff_t offset) {
  constexpr ptrdiff_t kBefore = 8;
  size_t from = std::clamp<ptrdiff_t>(offset - kBefore, 0, std::ssize(source));
  while (from < source.size() && continues_character(source[from])) ++from;
  std::string fault = result.description();
  fault[0] = to_ascii_lower(fault[0]);
  return fmt::format("malformed XML: {}, near `{}`", fault, excerpt(source.substr(from)));
}

}  // namespace

XmlScanner XmlLayout::scanner(const XmlPlace& place) const {
  static const std::vector<XmlRecordPath::Step> kRoot{{"*"}};
  return {takes_whole_documents() ? kRoot : path.steps, prefixes, place};
}

void XmlParser::read(XmlScanner& scanner, std::string_view text, XmlScanner::Ending ending) {
  while (std::optional<XmlUnit> unit = scanner.next(text, ending)) {
    if (unit->fault.empty()) {
      add(scanner, *unit);
      continue;
    }
    flush();
    const char* end = unit->is_fatal ? text.data() + text.size() : text.data();
    take_fault_({unit->text.data(), end}, std::move(unit->fault));
    if (unit->is_fatal) return;
  }
}

void XmlParser::add(const XmlScanner& scanner, const XmlUnit& unit) {
  const XmlPlace& place = scanner.place();
  const bool selects =
      layout_.takes_whole_documents() ||
      (unit.nests && std::ranges::any_of(layout_.path.steps, &XmlRecordPath::Step::at_any_depth));
  const bool needs_context =
      selects || layout_.reach != XmlReach::Record || !layout_.prefixes.empty();
  const std::string_view start_tags = needs_context ? place.start_tags : std::string_view();
  bool is_sound = true;
  if (selects || start_tags != start_tags_) {
    flush();
    opening_.clear();
    is_sound = append(place, start_tags, opening_);
    start_tags_ = is_sound ? start_tags : "?";
    closing_.clear();
    if (needs_context) append(place, scanner.end_tags(), closing_);
    depth_ = needs_context ? scanner.depth() : 0;
  }
  const size_t start = pending_.size();
  if (!is_sound || !append(place, unit.text, pending_)) {
    pending_.resize(start);
    std::string fault = std::move(fault_);
    flush();
    return take_fault_(unit.text, std::move(fault));
  }
  waiting_.push_back({unit.text, pending_.size() - start});
  selects_ = selects;
  if (selects || pending_.size() >= kXmlRunBytes + opening_.size()) flush();
}

bool XmlParser::append(const XmlPlace& place, std::string_view text, std::string& out) {
  const size_t start = out.size();
  if (text.find('&') != std::string_view::npos) entities_.declare(place.doctype);
  return entities_.expand(text, out, fault_) &&
         (layout_.is_transcoded || is_read_as_utf8(place.encoding) ||
          transcode(place.encoding, out, start));
}

bool XmlParser::transcode(const std::string& encoding, std::string& out, size_t from) {
  if (encoding != encoding_) {
    encoding_ = encoding;
    transcoder_.reset();
    const bool is_name = std::ranges::all_of(encoding, continues_xml_name);
    if (is_name && check_encoding(encoding).empty()) transcoder_.emplace(encoding);
  }
  if (!transcoder_) {
    fault_ =
        fmt::format("the document's encoding \"{}\" is unknown; set `encoding`", excerpt(encoding));
    return false;
  }
  buffer_ = transcoder_->convert(std::string_view(out).substr(from), true);
  out.replace(from, out.size(), buffer_);
  return true;
}

void XmlParser::flush() {
  if (!waiting_.empty() && !parse(pending_, waiting_)) {
    std::string_view rest = pending_;
    for (const Waiting& element : waiting_) {
      if (waiting_.size() == 1 || !parse(rest.substr(0, element.size), {&element, 1})) {
        take_fault_(element.text, std::move(fault_));
      }
      rest.remove_prefix(element.size);
    }
  }
  pending_.clear();
  waiting_.clear();
}

bool XmlParser::parse(std::string_view source, std::span<const Waiting> elements) {
  buffer_.assign(opening_).append(source).append(closing_);
  if (!simdjson::validate_utf8(buffer_.data(), buffer_.size())) {
    fault_ = kInvalidUtf8Reason;
    return false;
  }
  const unsigned options = pugi::parse_default | pugi::parse_fragment | pugi::parse_ws_pcdata |
                           (layout_.needs_text_nodes ? 0 : pugi::parse_embed_pcdata);
  const pugi::xml_parse_result result =
      document_.load_buffer_inplace(buffer_.data(), buffer_.size(), options, pugi::encoding_utf8);
  if (!result) {
    fault_ = describe_parse_fault(result, source, result.offset - std::ssize(opening_));
    return false;
  }

  pugi::xml_node element = document_.first_child();
  for (size_t level = 0; level < depth_; ++level) element = element.first_child();
  records_.clear();
  for (; element.type() == pugi::node_element && records_.size() < elements.size();
       element = element.next_sibling()) {
    records_.push_back({element, elements[records_.size()].text});
  }
  if (element || records_.size() != elements.size()) {
    fault_ = "malformed XML: a tag or a quote is not closed";
    return false;
  }
  if (std::ranges::any_of(records_, nests_too_deeply)) {
    fault_ = fmt::format("elements nest deeper than the limit of {}", kMaxXmlNesting);
    return false;
  }
  if (!layout_.prefixes.empty()) {
    for (const pugi::xml_node top : document_.children()) rename(top);
  }
  if (selects_ && !layout_.path.is_root()) select_records(elements[0]);
  take_records_(records_);
  return true;
}

void XmlParser::select_records(const Waiting& within) {
  const pugi::xml_node outer = records_[0].element;
  pugi::xpath_node_set found = layout_.path.query->evaluate_node_set(document_);
  found.sort();
  records_.clear();
  for (const pugi::xpath_node& each : found) {
    const pugi::xml_node element = each.node();
    if (element.type() != pugi::node_element) {
      records_.clear();
      return take_fault_(within.text, "`record_path` leads to something that is no element");
    }
    // Offsets hold unless an entity, an encoding or a new name has moved the text.
    const auto offset = static_cast<size_t>(element.offset_debug() - std::ssize(opening_) - 1);
    std::string_view text = within.text;
    if (element != outer && within.size == text.size() && offset < text.size() &&
        text[offset] == '<') {
      const std::string_view rest = text.substr(offset);
      if (const std::optional<XmlMarkup> tag = read_xml_markup(rest, true);
          tag && !tag->name.empty()) {
        text = rest.substr(0, XmlEndSearch(*tag).find(rest, true).value_or(rest.size()));
      }
    }
    records_.push_back({element, text});
  }
  // A condition may well hold for no element, but a name should be there.
  const bool has_children = outer.find_child([](auto node) { return *node.name() != '\0'; });
  if (found.empty() && !layout_.path.steps.empty() && has_children) {
    take_fault_(within.text, "`record_path` matches no element of this document");
  }
}

void XmlParser::rename(pugi::xml_node element) {
  const auto each_declaration = [&](auto fn) {
    for (const pugi::xml_attribute attribute : element.attributes()) {
      if (!declares_xml_namespace(attribute.name())) continue;
      fn(scopes_[std::string(declared_xml_prefix(attribute.name()))], attribute.value());
    }
  };
  const auto set_prefix = [&](auto named) {
    const std::string_view name = named.name();
    const auto scope = scopes_.find(xml_prefix(name));
    if (scope == scopes_.end() || scope->second.empty()) return;
    const std::string_view prefix = known_xml_prefix(layout_.prefixes, name, scope->second.back());
    if (prefix == xml_prefix(name)) return;
    named.set_name(name_.assign(prefix).append(":").append(xml_local_name(name)).c_str());
  };
  each_declaration([](auto& uris, const char* uri) { uris.emplace_back(uri); });
  set_prefix(element);
  for (const pugi::xml_attribute attribute : element.attributes()) {
    const std::string_view prefix = xml_prefix(attribute.name());
    if (!prefix.empty() && prefix != "xmlns") set_prefix(attribute);
  }
  for (const pugi::xml_node child : element.children()) {
    if (child.type() == pugi::node_element) rename(child);
  }
  each_declaration([](auto& uris, const char* /*uri*/) { uris.pop_back(); });
}

}  // namespace frun
