#include "formats/xml/xml_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/connector/local_number.hpp"
#include "core/data/column_matcher.hpp"
#include "core/data/item_text.hpp"
#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/variant.hpp"

namespace frun {
namespace {

bool has_xml_data_attribute(pugi::xml_node element) {
  return std::ranges::any_of(element.attributes(), [](pugi::xml_attribute attribute) {
    return is_xml_data_attribute(attribute.name());
  });
}

/// Text that is not only space, outside its children.
bool has_own_xml_text(pugi::xml_node element) {
  const auto is_text = [](pugi::xml_node node) { return !trim_ascii_space(node.value()).empty(); };
  return is_text(element) || std::ranges::any_of(element.children(), [&](pugi::xml_node child) {
           return child.type() != pugi::node_element && is_text(child);
         });
}

}  // namespace

bool is_xml_null(const DataType& type, const XmlValue& value, std::string_view text) {
  if (type.is_text() || type.is_binary()) return text.empty() && is_xml_nil(value.node);
  return trim_ascii_space(text).empty();
}

std::string_view xml_scalar_spelling(const DataType& type, std::string_view text) {
  if (type.id != TypeId::Boolean) return text;
  const std::string_view word = trim_ascii_space(text);
  if (word == "1") return "true";
  return word == "0" ? "false" : text;
}

std::string describe_xml_repeat(size_t count) {
  return fmt::format("its element occurs {} times; make it an ARRAY, or choose one with a `path`",
                     count);
}

std::optional<Item> XmlValues::read(const DataType& type, std::span<const XmlValue> values,
                                    const TimeReading& times) {
  items_.clear();
  times_ = &times;
  depth_ = 0;
  return add_all(type, values) ? std::optional(items_.item()) : std::nullopt;
}

bool XmlValues::add_all(const DataType& type, std::span<const XmlValue> values) {
  const bool is_variant_list = type.id == TypeId::Variant && values.size() > 1;
  if (type.id != TypeId::Array && !is_variant_list) {
    if (values.size() == 1) return add(type, values[0]);
    if (values.empty()) items_.add_null();
    if (!values.empty()) fault_ = describe_xml_repeat(values.size());
    return values.empty();
  }
  const DataType& element_type = is_variant_list ? type : type.element();
  if (values.size() == 1 && is_wrapper(element_type, values[0].node)) return add(type, values[0]);
  if (is_variant_list) begin_variant(items_, VariantKind::Array);
  items_.begin_list();
  for (const XmlValue& value : values) {
    if (!add(element_type, value)) return false;
  }
  items_.end_list();
  return true;
}

bool XmlValues::is_wrapper(const DataType& element_type, pugi::xml_node element) {
  if (element.type() != pugi::node_element) return false;
  const pugi::xml_node first = first_xml_element(element.first_child());
  if (has_own_xml_text(element)) return false;
  if (!first) return !has_xml_data_attribute(element);
  for (pugi::xml_node child = first; child; child = first_xml_element(child.next_sibling())) {
    if (std::strcmp(child.name(), first.name()) != 0) return false;
  }
  if (element_type.id == TypeId::Row) {
    XmlMembers& members = members_of(element_type);
    return !members.names_field(first.name()) &&
           (members.has_field(first) || !members.has_field(element));
  }
  if (element_type.id == TypeId::Array) return is_wrapper(element_type.element(), first);
  return !element_type.is_nested();
}

bool XmlValues::add(const DataType& type, const XmlValue& value) {
  if (!type.is_nested()) {
    const std::string_view text = xml_text(value, text_);
    if (!is_xml_null(type, value, text)) return add_scalar(type, text);
    items_.add_null();
    return true;
  }
  const pugi::xml_node element = value.node;
  if (is_xml_nil(element)) {
    items_.add_null();
    return true;
  }
  const bool is_element = element.type() == pugi::node_element;
  if (type.id == TypeId::Variant && !first_xml_element(element.first_child()) &&
      !has_xml_data_attribute(element)) {
    add_variant_string(items_, xml_text(value, text_));
    return true;
  }
  if (!is_element) {
    fault_ = fmt::format("only an element can be read as {}", type.to_string());
    return false;
  }
  if (type.id == TypeId::Array) return add_children(type.element(), element);
  return type.id == TypeId::Row ? add_row(type, element) : add_entries(type, element);
}

bool XmlValues::add_scalar(const DataType& type, std::string_view text) {
  text = xml_scalar_spelling(type, text);
  bool fits = false;
  if (is_date_or_time(type)) {
    fits = add_converted(items_, type, SourceValue::text(text), *times_);
  } else if (type.is_numeric() && decimal_separator_) {
    fits =
        to_plain_number(text, *decimal_separator_, plain_) && add_from_text(items_, type, plain_);
  } else {
    fits = add_from_text(items_, type, text);
  }
  if (!fits) fault_ = cannot_convert(type, SourceValue::text(text), *times_);
  return fits;
}

bool XmlValues::add_children(const DataType& element_type, pugi::xml_node parent) {
  pugi::xml_node child = first_xml_element(parent.first_child());
  items_.begin_list();
  const bool is_bare_value = !child && !trim_ascii_space(xml_text({parent}, text_)).empty();
  if (is_bare_value && !add(element_type, {parent})) return false;
  for (; child; child = first_xml_element(child.next_sibling())) {
    if (!add(element_type, {child})) return refuse_within(child.name());
  }
  items_.end_list();
  return true;
}

XmlMembers& XmlValues::members_of(const DataType& row) {
  if (const auto known = rows_.find(row.members); known != rows_.end()) return known->second;
  auto resolve = [matcher = ColumnMatcher(row.fields())](std::string_view name) {
    const std::optional<size_t> field = matcher.find_title(name);
    return field ? std::vector{*field} : std::vector<size_t>();
  };
  return rows_.try_emplace(row.members, row.fields().size(), std::move(resolve)).first->second;
}

bool XmlValues::add_row(const DataType& type, pugi::xml_node element) {
  XmlMembers& members = members_of(type);
  members.gather(element);
  const std::span<const Field> fields = type.fields();
  bool has_field = false;
  items_.begin_list();
  for (size_t i = 0; i < fields.size(); ++i) {
    const size_t start = items_.size();
    has_field |= !members.values(i).empty();
    if (!add_all(fields[i].type, members.values(i))) return refuse_within(fields[i].name);
    if (!fields[i].nullable && items_.item(start).is_null()) {
      fault_ = "it is NOT NULL, but has no value";
      return refuse_within(fields[i].name);
    }
  }
  items_.end_list();
  if (has_field || first_xml_element(element.first_child())) return true;
  const std::string_view text = trim_ascii_space(xml_text({element}, text_));
  if (text.empty()) return true;
  fault_ =
      fmt::format("no field takes the text \"{}\"; call one {}", excerpt(text), kXmlTextMember);
  return false;
}

bool XmlValues::add_entries(const DataType& type, pugi::xml_node element) {
  if (depth_ == entries_.size()) {
    fault_ = fmt::format("a VARIANT's elements nest deeper than the limit of {}", entries_.size());
    return false;
  }
  auto& [named, of_one_name] = entries_[depth_++];
  named.clear();
  for (const pugi::xml_attribute attribute : element.attributes()) {
    if (!is_xml_data_attribute(attribute.name())) continue;
    named.emplace_back(attribute.name(), XmlValue{.text = attribute.value()});
  }
  for (const pugi::xml_node child : element.children()) {
    if (child.type() == pugi::node_element) named.emplace_back(child.name(), XmlValue{child});
  }
  std::ranges::stable_sort(named, {}, [](const auto& entry) { return entry.first; });

  const bool is_variant = type.id == TypeId::Variant;
  const DataType& key_type = is_variant ? type : type.key();
  const DataType& value_type = is_variant ? type : type.value();
  const auto add_text = [this](const DataType& as, std::string_view text) {
    if (as.id != TypeId::Variant) return !as.is_nested() && add_scalar(as, text);
    add_variant_string(items_, text);
    return true;
  };
  if (is_variant) begin_variant(items_, VariantKind::Map);
  const size_t start = items_.begin_list();
  fault_ = "its type takes no text";
  for (size_t i = 0; i < named.size();) {
    const std::string_view name = named[i].first;
    of_one_name.clear();
    for (; i < named.size() && named[i].first == name; ++i) of_one_name.push_back(named[i].second);
    if (!add_text(key_type, name) || !add_all(value_type, of_one_name)) return refuse_within(name);
  }
  if (has_own_xml_text(element) &&
      !(add_text(key_type, kXmlTextMember) && add_text(value_type, xml_text({element}, text_)))) {
    return refuse_within(kXmlTextMember);
  }
  items_.end_map(start);
  --depth_;
  return true;
}

bool XmlValues::refuse_within(std::string_view name) {
  constexpr size_t kLongEnough = 200;
  if (fault_.size() < kLongEnough) fault_ = fmt::format("in {}: {}", excerpt(name), fault_);
  return false;
}

}  // namespace frun
