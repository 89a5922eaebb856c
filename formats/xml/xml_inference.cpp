#include "formats/xml/xml_inference.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/connector/text_input.hpp"
#include "formats/xml/xml_members.hpp"

namespace frun {
namespace {

/// What the elements at one place have held, so that all can be read in one way.
struct XmlShape {
  /// Deeper elements are not looked into.
  static constexpr size_t kMaxDepth = 32;

  size_t count = 0;
  bool repeats = false;
  bool has_attributes = false;
  bool has_text = false;
  std::map<std::string, XmlShape, std::less<>> children;
  /// The element that this one was last seen in, by its `count`.
  size_t last_parent = 0;

  void learn(pugi::xml_node element, size_t depth = 0) {
    ++count;
    for (const pugi::xml_attribute attribute : element.attributes()) {
      has_attributes |= is_xml_data_attribute(attribute.name());
    }
    has_text |= !trim_ascii_space(element.value()).empty();
    for (const pugi::xml_node node : element.children()) {
      if (node.type() != pugi::node_element) {
        has_text |= !trim_ascii_space(node.value()).empty();
      } else if (depth < kMaxDepth) {
        XmlShape& child = children[node.name()];
        child.repeats |= std::exchange(child.last_parent, count) == count;
        child.learn(node, depth + 1);
      }
    }
  }

  bool is_object() const { return has_attributes || !children.empty(); }

  /// It only holds a list, which an ARRAY takes in its place.
  bool is_wrapper() const {
    if (repeats || has_attributes || has_text || children.size() != 1) return false;
    const auto& [name, child] = *children.begin();
    return child.repeats && !child.children.contains(name);
  }

  void add_value(pugi::xml_node element, TypeEvidence& evidence) const {
    if (is_xml_nil(element)) return evidence.add_null();
    if (is_wrapper()) return add_children(element, evidence.add_array());
    if (is_object()) return add_members(element, evidence);
    add_text({element}, evidence);
  }

  void add_members(pugi::xml_node element, TypeEvidence& evidence) const {
    evidence.add_object();
    for (const pugi::xml_attribute attribute : element.attributes()) {
      const std::string name = attribute.name();
      if (!is_xml_data_attribute(name)) continue;
      add_text({.text = attribute.value()},
               evidence.member(children.contains(name) ? "@" + name : name));
    }
    std::map<std::string_view, TypeEvidence*> lists;
    for (const pugi::xml_node node : element.children()) {
      const auto child = children.find(std::string_view(node.name()));
      if (child == children.end()) continue;
      TypeEvidence* member = &evidence.member(child->first);
      if (child->second.repeats) {
        TypeEvidence*& list = lists[child->first];
        if (list == nullptr) list = &member->add_array();
        member = list;
      }
      child->second.add_value(node, *member);
    }
    if (has_text) add_text({element}, evidence.member(kXmlTextMember));
  }

  void add_children(pugi::xml_node element, TypeEvidence& evidence) const {
    for (const pugi::xml_node node : element.children()) {
      if (node.type() == pugi::node_element) children.begin()->second.add_value(node, evidence);
    }
  }

  static void add_text(const XmlValue& value, TypeEvidence& evidence) {
    std::string scratch;
    const std::string_view text = xml_text(value, scratch);
    trim_ascii_space(text).empty() ? evidence.add_null() : evidence.add_text(text);
  }
};

/// The most frequent of the least deep elements that repeat and have members. Failing that, what
/// lies within all elements that only enclose one other.
std::string guess_record_path(const XmlShape& document) {
  using Places = std::vector<std::pair<std::string, const XmlShape*>>;
  for (Places level{{"", &document}}; !level.empty();) {
    Places below;
    for (const auto& [path, shape] : level) {
      for (const auto& [name, child] : shape->children) {
        if (child.is_object()) below.emplace_back(fmt::format("{}/{}", path, name), &child);
      }
    }
    const auto best = std::ranges::max_element(below, {}, [](const auto& place) {
      return place.second->repeats ? place.second->count : 0;
    });
    if (best != below.end() && best->second->repeats) return best->first;
    level = std::move(below);
  }
  std::string path;
  for (const XmlShape* shape = &document; shape->children.size() == 1;) {
    const auto& [name, child] = *shape->children.begin();
    if (!path.empty() && !child.is_object() && !child.repeats) break;
    path.append("/").append(name);
    shape = &child;
  }
  return path;
}

/// Empty where the root is the record.
std::string guess_record_path(std::string_view text) {
  // A sample that is cut off still gives the tree up to there.
  pugi::xml_document document;
  document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  XmlShape shape;
  shape.learn(document);
  const std::string path = guess_record_path(shape);
  return std::ranges::count(path, '/') > 1 && is_well_formed_utf8(path) ? path : std::string();
}

/// Calls `fn` with each record, and gives the first fault.
std::string visit_xml_sample(const XmlLayout& layout, const Sample& sample,
                             const std::function<void(pugi::xml_node)>& fn) {
  size_t seen = 0;
  std::string first_fault;
  XmlParser parser(
      layout,
      [&](std::span<const XmlRecord> records) {
        for (const XmlRecord& record : records) {
          if (seen++ < sample.max_records) fn(record.element);
        }
      },
      [&](std::string_view /*text*/, std::string fault) {
        if (first_fault.empty()) first_fault = std::move(fault);
      });
  for (const std::string_view piece : sample.pieces) {
    XmlScanner scanner = layout.scanner();
    const bool goes_on = sample.is_cut_off && !sample.is_messages;
    parser.read(scanner, piece, goes_on ? XmlScanner::Ending::GoesOn : XmlScanner::Ending::Ends);
  }
  parser.flush();
  return first_fault;
}

}  // namespace

InferredTable infer_xml_table(const XmlOptions& options, const Sample& sample) {
  XmlLayout layout = options.layout();
  std::string guess;
  if (!options.record_path && !sample.is_messages && !sample.pieces.empty() &&
      options.prefixes.empty()) {
    guess = guess_record_path(sample.pieces[0]);
    if (!guess.empty()) layout.path = XmlRecordPath(guess);
  }
  XmlShape shape;
  const std::string fault =
      visit_xml_sample(layout, sample, [&](pugi::xml_node record) { shape.learn(record); });
  if (shape.count == 0) {
    throw RunError(fault.empty() ? "the sample holds no whole record; set `record_path`" : fault);
  }
  TypeEvidence evidence;
  visit_xml_sample(layout, sample,
                   [&](pugi::xml_node record) { shape.add_members(record, evidence); });
  InferredTable table = evidence.table();
  if (!guess.empty()) {
    table.options.emplace_back("record_path", guess);
    table.notes.push_back(
        fmt::format("The records are taken to be {}; `record_path` chooses others.", guess));
  }
  if (!fault.empty()) table.notes.push_back(fmt::format("Not all records can be read: {}.", fault));
  return table;
}

}  // namespace frun
