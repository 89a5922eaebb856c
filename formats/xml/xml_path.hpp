#pragma once

#include <memory>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace frun {

/// Compiles XPath 1.0. Throws std::invalid_argument, which says what is wrong with it.
std::shared_ptr<const pugi::xpath_query> compile_xpath(const std::string& text);

/// Which elements are records.
struct XmlRecordPath {
  static constexpr size_t kMaxSteps = 31;

  struct Step {
    /// `*` stands for any.
    std::string name;
    /// It follows `//`.
    bool at_any_depth = false;
  };

  /// A path that starts with a name starts at any depth, and `.` is the root element. Throws
  /// std::invalid_argument.
  explicit XmlRecordPath(std::string written = ".");

  bool is_root() const { return text == "/*"; }

  /// Absolute.
  std::string text;
  std::shared_ptr<const pugi::xpath_query> query;
  /// Empty unless the path is of names alone, so that start tags tell where records are.
  std::vector<Step> steps;
};

/// How much of a document, beyond its record, a path can see.
enum class XmlReach : uint8_t { Record, StartTags, Document };

/// Where a column's value is, from its record.
struct XmlColumnPath {
  /// Throws std::invalid_argument.
  explicit XmlColumnPath(const std::string& text);

  XmlReach reach = XmlReach::Record;
  /// Null for a plain path, which goes up, then down by names, and then perhaps to an attribute.
  std::shared_ptr<const pugi::xpath_query> query;
  size_t levels_up = 0;
  std::vector<std::string> children;
  std::optional<std::string> attribute;
};

}  // namespace frun
