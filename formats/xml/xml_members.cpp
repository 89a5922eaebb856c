#include "formats/xml/xml_members.hpp"

#include <algorithm>
#include <cstring>

#include "formats/xml/xml_parser.hpp"

namespace frun {

std::string_view xml_text(const XmlValue& value, std::string& scratch) {
  if (!value.node) return value.text;
  // An element may hold its first text itself.
  const pugi::xml_node child = value.node.first_child();
  if (!child) return value.node.value();
  scratch.clear();
  size_t depth = 0;
  for (pugi::xml_node node = value.node; node; node = next_xml_node(node, value.node, depth)) {
    scratch += node.value();
  }
  return scratch;
}

bool is_xml_nil(pugi::xml_node element) {
  for (auto attribute = element.first_attribute(); attribute;
       attribute = attribute.next_attribute()) {
    if (!std::string_view(attribute.name()).ends_with(":nil")) continue;
    const std::string_view value = trim_ascii_space(attribute.value());
    return value == "true" || value == "1";
  }
  return false;
}

bool is_xml_data_attribute(std::string_view name) {
  return !declares_xml_namespace(name) && !name.ends_with(":nil") &&
         !name.ends_with(":schemaLocation") && !name.ends_with(":noNamespaceSchemaLocation");
}

XmlMembers::XmlMembers(size_t fields, Resolve resolve)
    : resolve_(std::move(resolve)), fields_(fields), text_fields_(resolve_(kXmlTextMember)) {}

XmlMembers::Name& XmlMembers::find(const char* name, bool is_attribute) {
  key_.assign(is_attribute ? "@" : "").append(name);
  const auto [entry, is_new] = names_.try_emplace(key_);
  Name& found = entry->second;
  if (!is_new) return found;
  found.text = name;
  found.is_attribute = is_attribute;
  if (is_attribute && !is_xml_data_attribute(name)) return found;
  const auto try_as = [&](std::string_view spelling, int rank) {
    for (const size_t field : resolve_(spelling)) found.targets.push_back({field, rank});
  };
  try_as(key_, 0);
  if (is_attribute) try_as(name, 1);
  if (!xml_prefix(name).empty()) try_as(xml_local_name(name), is_attribute ? 3 : 2);
  return found;
}

bool XmlMembers::has_field(pugi::xml_node element) {
  for (const pugi::xml_attribute attribute : element.attributes()) {
    if (!find(attribute.name(), true).targets.empty()) return true;
  }
  return std::ranges::any_of(element.children(), [this](pugi::xml_node child) {
    return child.type() == pugi::node_element && names_field(child.name());
  });
}

inline XmlMembers::Name& XmlMembers::follow(Name& previous, const char* name, bool is_attribute) {
  Name* guess = previous.successor;
  if (guess == nullptr || guess->is_attribute != is_attribute ||
      std::strcmp(guess->text.c_str(), name) != 0) {
    previous.successor = &find(name, is_attribute);
  }
  return *previous.successor;
}

inline void XmlMembers::add(const Name& name, const XmlValue& value, int penalty) {
  for (const Target& target : name.targets) {
    Gathered& field = fields_[target.field];
    const int rank = target.rank + penalty;
    if (!field.values.empty() && rank > field.rank) continue;
    if (rank < field.rank) field.values.clear();
    field.rank = rank;
    field.values.push_back(value);
  }
}

void XmlMembers::gather(pugi::xml_node element) {
  constexpr size_t kMaxNames = 4096;
  constexpr int kOwnNamePenalty = 4;
  if (names_.size() > kMaxNames) {
    names_.clear();
    start_.successor = nullptr;
  }
  for (Gathered& field : fields_) field.values.clear();
  Name* last = &start_;
  for (auto attribute = element.first_attribute(); attribute;
       attribute = attribute.next_attribute()) {
    last = &follow(*last, attribute.name(), true);
    if (!last->targets.empty()) add(*last, {.text = attribute.value()});
  }
  bool has_children = false;
  for (pugi::xml_node child = element.first_child(); child; child = child.next_sibling()) {
    const char* name = child.name();
    if (*name == '\0') continue;
    has_children = true;
    last = &follow(*last, name, false);
    add(*last, {child});
  }
  if (!has_children && *element.value() == '\0' && !element.first_child()) return;
  for (const size_t field : text_fields_) {
    if (fields_[field].values.empty()) fields_[field].values.push_back({element});
  }
  if (!has_children) add(follow(*last, element.name(), false), {element}, kOwnNamePenalty);
}

}  // namespace frun
