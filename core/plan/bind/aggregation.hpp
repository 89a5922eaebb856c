#pragma once

#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/grouping_sets.hpp"
#include "core/plan/bind/rows.hpp"

// A SELECT is bound twice if it aggregates. The first pass works on rows, and so learns what
// GROUP BY's aliases and ordinals mean and which aggregates there are. The second works on groups:
// it replaces each part that the first found to be a key or an aggregate.

namespace frun::binder {

/// The groups of some rows.
struct Groups {
  /// Has the keys, then the aggregates and GROUPINGs.
  NodePtr node;
  Grouping grouping;
  /// For each of those terms, by its column: the column of `node`.
  std::unordered_map<size_t, size_t> values;
};

/// Computes every aggregate and GROUPING of `terms` over `rows`.
Groups make_groups(Rows& rows, const Terms& terms, Grouping grouping, const Span& span);

/// The first pass.
class RowBinder final : public ExprBinder {
 public:
  RowBinder(const Context& context, const Scope& scope, const Schema& input)
      : ExprBinder(context, scope, input) {}

  /// What `expr` was last bound to, or null.
  ExprPtr row_form(const ast::Expr& expr) const;

 private:
  ExprPtr bind_node(const ast::Expr& expr, const Clause& clause) override;

  std::unordered_map<const ast::Expr*, ExprPtr> row_forms_;
};

/// The second pass, over the columns of the groups. Takes only expressions that the first has seen.
class GroupBinder final : public ExprBinder {
 public:
  /// Keeps references to both.
  GroupBinder(RowBinder& rows, const Groups& groups)
      : ExprBinder(rows, groups.node->schema.size()), rows_(rows), groups_(groups) {}

  ExprPtr bind_column(const Scope::Column& column, const Span& span) override;
  /// Null unless `row_form` is a key.
  ExprPtr find_key(const Expr& row_form, const Span& span) const;

 private:
  ExprPtr bind_node(const ast::Expr& expr, const Clause& clause) override;

  RowBinder& rows_;
  const Groups& groups_;
};

}  // namespace frun::binder
