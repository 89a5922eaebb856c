#include "core/plan/bind/comparisons.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/sql/diagnostic.hpp"

namespace frun::binder {
namespace {

/// In pairs of opposites.
constexpr std::array<std::string_view, 8> kComparisonNames{
    "=", "<>", "<", ">=", ">", "<=", "is_not_distinct_from", "is_distinct_from"};

}  // namespace

ExprPtr Comparand::value(const Span& span) const {
  return is_row() ? make_row(fields, names, span) : fields.front();
}

bool is_comparison_name(std::string_view name) {
  return std::ranges::count(kComparisonNames, name) > 0;
}

std::string_view opposite_comparison(std::string_view name) {
  return kComparisonNames[(std::ranges::find(kComparisonNames, name) - kComparisonNames.begin()) ^
                          1];
}

ExprPtr compare(std::string_view name, const Comparand& left, const Comparand& right,
                const Span& span) {
  if (name == "is_distinct_from") {
    return make_not(compare(opposite_comparison(name), left, right, span), span);
  }
  const bool both_rows = left.is_row() && right.is_row();
  if (both_rows && left.fields.size() != right.fields.size()) {
    throw DiagnosticError(span, fmt::format("cannot compare a row of {} fields with one of {}",
                                            left.fields.size(), right.fields.size()));
  }
  if (!both_rows || (name != "=" && name != "<>" && name != "is_not_distinct_from")) {
    return make_call(name, {left.value(span), right.value(span)}, span);
  }
  std::vector<ExprPtr> pairs;
  pairs.reserve(left.fields.size());
  for (size_t i = 0; i < left.fields.size(); ++i) {
    pairs.push_back(make_call(name, {left.fields[i], right.fields[i]}, span));
  }
  return name == "<>" ? make_or(std::move(pairs), span) : make_and(std::move(pairs), span);
}

ExprPtr compare_fields(std::string_view name, std::vector<ExprPtr> left, std::vector<ExprPtr> right,
                       const Span& span) {
  std::vector<std::string> names;
  for (size_t i = 0; left.size() > 1 && i < left.size(); ++i) names.push_back(std::to_string(i));
  return compare(name, {std::move(left), names}, {std::move(right), names}, span);
}

}  // namespace frun::binder
