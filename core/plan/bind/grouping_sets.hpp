#pragma once

#include <functional>

#include "core/functions/expr.hpp"
#include "core/sql/ast.hpp"

namespace frun::binder {

/// What a query groups by.
struct Grouping {
  /// All differ.
  std::vector<ExprPtr> keys;
  /// For each way to group the rows: the numbers of its keys, in ascending order.
  std::vector<std::vector<size_t>> sets{{}};

  /// Adds a key to every set.
  void add_key(const ExprPtr& key);
};

/// Expands CUBE, ROLLUP and GROUPING SETS. `bind_key` binds one expression.
Grouping bind_grouping(const ast::GroupBy& group_by,
                       const std::function<ExprPtr(const ast::Expr&)>& bind_key);

}  // namespace frun::binder
