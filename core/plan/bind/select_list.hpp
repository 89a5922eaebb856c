#pragma once

#include <optional>

#include "core/plan/bind/catalog.hpp"
#include "core/plan/bind/scope.hpp"

namespace frun::binder {

/// One column of a select list: an expression, or a column that `*` stands for.
struct SelectColumn {
  ast::Name name;
  const ast::Expr* expr = nullptr;
  std::optional<Scope::Column> column;
};

/// Expands every `*` and names every column. As in Feldera, a column of `*` whose name is taken
/// gets a number: id, id0, id1.
std::vector<SelectColumn> expand_select_list(const ast::Items& items, const Scope& scope);

/// If `expr` is a whole number, the column that it counts to. Throws if there is none.
std::optional<size_t> column_at_ordinal(const ast::Expr& expr, size_t columns);

}  // namespace frun::binder
