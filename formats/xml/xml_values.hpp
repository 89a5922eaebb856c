#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "core/connector/source_value.hpp"
#include "formats/xml/xml_members.hpp"

namespace frun {

/// Whether a scalar of `type` is NULL, given its `text`.
bool is_xml_null(const DataType& type, const XmlValue& value, std::string_view text);
/// XML Schema also spells booleans 0 and 1.
std::string_view xml_scalar_spelling(const DataType& type, std::string_view text);
std::string describe_xml_repeat(size_t count);

/// Turns elements into nested SQL values, on one thread.
class XmlValues {
 public:
  explicit XmlValues(std::optional<char> decimal_separator)
      : decimal_separator_(decimal_separator) {}

  /// The value of a nested `type` that all of `values` make, valid until the next call; or nothing,
  /// and then `fault` says why.
  std::optional<Item> read(const DataType& type, std::span<const XmlValue> values,
                           const TimeReading& times);
  const std::string& fault() const { return fault_; }

 private:
  /// From all the values of one name.
  bool add_all(const DataType& type, std::span<const XmlValue> values);
  bool add(const DataType& type, const XmlValue& value);
  bool add_scalar(const DataType& type, std::string_view text);
  bool add_children(const DataType& element_type, pugi::xml_node parent);
  bool add_row(const DataType& type, pugi::xml_node element);
  /// `type` is a MAP or VARIANT.
  bool add_entries(const DataType& type, pugi::xml_node element);
  /// Whether `element` holds the elements of an ARRAY, and is not one itself.
  bool is_wrapper(const DataType& element_type, pugi::xml_node element);
  XmlMembers& members_of(const DataType& row);
  bool refuse_within(std::string_view name);

  /// The members of one element of a MAP or VARIANT.
  struct Entries {
    std::vector<std::pair<std::string_view, XmlValue>> named;
    std::vector<XmlValue> of_one_name;
  };

  std::optional<char> decimal_separator_;
  const TimeReading* times_ = nullptr;
  ItemWriter items_;
  /// A ROW type never holds itself, so each is in use at most once.
  std::unordered_map<const TypeMembers*, XmlMembers> rows_;
  /// Each level of elements takes up to two of a VARIANT.
  std::array<Entries, kMaxValueNesting / 2 - 1> entries_;
  size_t depth_ = 0;
  std::string text_;
  std::string plain_;
  std::string fault_;
};

}  // namespace frun
