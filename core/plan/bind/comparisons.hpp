#pragma once

#include <string_view>
#include <vector>

#include "core/functions/expr.hpp"
#include "core/plan/rewrite/expressions.hpp"

namespace frun::binder {

/// One side of a comparison: a value, or a row that is written out as in `(a, b)`.
struct Comparand {
  std::vector<ExprPtr> fields;
  /// Of a row's fields.
  std::vector<std::string> names;

  bool is_row() const { return !names.empty(); }
  ExprPtr value(const Span& span) const;
};

/// Whether `compare` takes the operator: = <> < <= > >=, is_not_distinct_from or is_distinct_from.
bool is_comparison_name(std::string_view name);
/// The comparison that is TRUE where this one is FALSE, and the reverse.
std::string_view opposite_comparison(std::string_view name);

/// Rows that are written out are equal as SQL has it: field by field, and NULL if that is unknown.
ExprPtr compare(std::string_view name, const Comparand& left, const Comparand& right,
                const Span& span);
/// The same for two values, or two rows of several fields.
ExprPtr compare_fields(std::string_view name, std::vector<ExprPtr> left, std::vector<ExprPtr> right,
                       const Span& span);

}  // namespace frun::binder
