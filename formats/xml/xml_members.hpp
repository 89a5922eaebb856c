#pragma once

#include <functional>
#include <map>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace frun {

/// The name by which an element's own text is a member of it.
inline constexpr std::string_view kXmlTextMember = "_value";

/// An element or a text node; or, without a node, an attribute's or an expression's `text`.
struct XmlValue {
  pugi::xml_node node;
  const char* text = "";
};

/// All text in a value. Valid as long as it is, and until `scratch` changes.
std::string_view xml_text(const XmlValue& value, std::string& scratch);
/// It has `xsi:nil="true"`.
bool is_xml_nil(pugi::xml_node element);
/// False for those that declare a namespace or speak of the schema.
bool is_xml_data_attribute(std::string_view name);
/// `node`, or the first of its later siblings that is an element.
inline pugi::xml_node first_xml_element(pugi::xml_node node) {
  while (node && node.type() != pugi::node_element) node = node.next_sibling();
  return node;
}

/// Sorts the attributes and children of elements by the columns, or the fields of a ROW, that they
/// name. It learns names as it goes, so belongs to one thread.
///
/// A field takes the best kind of match that the element has: a child, or an attribute as `@name`;
/// an attribute; either without its prefix; the element's own text, by its own name.
class XmlMembers {
 public:
  /// The fields that a name stands for.
  using Resolve = std::function<std::vector<size_t>(std::string_view name)>;

  XmlMembers(size_t fields, Resolve resolve);

  /// Forgets the element before.
  void gather(pugi::xml_node element);
  const std::vector<XmlValue>& values(size_t field) const { return fields_[field].values; }
  bool names_field(const char* element_name) { return !find(element_name, false).targets.empty(); }
  /// Whether one of its attributes or children names a field.
  bool has_field(pugi::xml_node element);

 private:
  struct Target {
    size_t field;
    /// The lower, the better.
    int rank;
  };
  struct Name {
    std::string text;
    bool is_attribute = false;
    std::vector<Target> targets;
    /// The one that came next last time.
    Name* successor = nullptr;
  };
  struct Gathered {
    int rank = 0;
    std::vector<XmlValue> values;
  };

  Name& find(const char* name, bool is_attribute);
  Name& follow(Name& previous, const char* name, bool is_attribute);
  void add(const Name& name, const XmlValue& value, int penalty = 0);

  Resolve resolve_;
  std::vector<Gathered> fields_;
  /// Attributes are under `@name`.
  std::map<std::string, Name, std::less<>> names_;
  Name start_;
  std::vector<size_t> text_fields_;
  std::string key_;
};

}  // namespace frun
