#include "core/data/column_matcher.hpp"

#include <algorithm>

#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

std::string folded_name(std::string_view name) {
  std::string folded(name);
  for (char& c : folded) c = to_ascii_lower(c);
  return folded;
}

std::string folded_title(std::string_view title) {
  std::string folded = folded_name(trim_ascii_space(title));
  std::replace_if(
      folded.begin(), folded.end(), [](char c) { return c == '-' || is_ascii_space(c); }, '_');
  return folded;
}

}  // namespace

ColumnMatcher::ColumnMatcher(std::span<const Field> schema) {
  for (size_t column = 0; column < schema.size(); ++column) {
    const Field& field = schema[column];
    longest_name_ = std::max(longest_name_, field.name.size());
    exact_.emplace(field.name, column);
    if (!field.quoted) unquoted_.emplace(folded_name(field.name), column);
    titles_.emplace(folded_title(field.name), column);
  }
}

std::optional<size_t> ColumnMatcher::find(std::string_view name) const {
  if (const auto column = look_up(exact_, name)) return column;
  return look_up(unquoted_, folded_name(name));
}

std::optional<size_t> ColumnMatcher::find_title(std::string_view title) const {
  title = trim_ascii_space(title);
  if (title.size() > longest_name_) return std::nullopt;
  if (const auto column = find(title)) return column;
  return look_up(titles_, folded_title(title));
}

std::optional<size_t> ColumnMatcher::look_up(const Names& names, std::string_view name) {
  const auto found = names.find(name);
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace frun
