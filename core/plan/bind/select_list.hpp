#pragma once

#include <optional>

#include "core/plan/bind/expressions.hpp"

namespace frun::binder {

/// One column of a select list: an expression, a field of one, or a column that `*` stands for.
struct SelectColumn {
  ast::Name name;
  const ast::Expr* expr = nullptr;
  std::optional<size_t> field;
  std::optional<Scope::Column> column;

  ExprPtr bind(ExprBinder& binder, const Clause& clause) const;
};

/// Expands every `*` and names every column. As in Feldera, a column of `*` whose name is taken
/// gets a number: id, id0, id1.
std::vector<SelectColumn> expand_select_list(ExprBinder& binder, const ast::Items& items,
                                             const Clause& clause);

/// The values that the `*` in a ROW stands for.
std::vector<ExprPtr> bind_star(ExprBinder& binder, const ast::Expr& star, const Clause& clause);

/// If `expr` is a whole number, the column that it counts to. Throws if there is none.
std::optional<size_t> column_at_ordinal(const ast::Expr& expr, size_t columns);

}  // namespace frun::binder
