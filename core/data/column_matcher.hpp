#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/data/types.hpp"

namespace frun {

/// Finds the column, or the field of a ROW, that an input field names.
class ColumnMatcher {
 public:
  explicit ColumnMatcher(std::span<const Field> schema);

  /// The column of exactly this name, else the unquoted one that differs only in case.
  std::optional<size_t> find(std::string_view name) const;

  /// For titles that people type. Failing `find`, it also ignores the case of quoted columns and
  /// surrounding space, and takes a space or a hyphen for an underscore.
  std::optional<size_t> find_title(std::string_view title) const;

 private:
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Names = std::unordered_map<std::string, size_t, NameHash, std::equal_to<>>;

  static std::optional<size_t> look_up(const Names& names, std::string_view name);

  Names exact_;
  Names unquoted_;
  Names titles_;
  /// What is tried as a title may be a value of any size.
  size_t longest_name_ = 0;
};

}  // namespace frun
