#pragma once

#include "core/plan/bind/expressions.hpp"

// A SELECT is bound twice if it aggregates. The first pass works on rows, and so learns what
// GROUP BY's aliases and ordinals mean and which aggregates there are. The second works on groups:
// it replaces each part that the first found to be a key or an aggregate.

namespace frun::binder {

/// The position of an expression equal to `expr`, which is appended if there is none.
size_t intern(std::vector<ExprPtr>& exprs, const ExprPtr& expr);

/// The first pass. Aggregate number i reads as column i after the input's own.
class RowBinder final : public ExprBinder {
 public:
  using ExprBinder::ExprBinder;

  bool has_aggregates() const { return !calls_.empty(); }
  bool contains_aggregate(const Expr& expr) const;

 private:
  friend class GroupBinder;

  ExprPtr bind_node(const ast::Expr& expr, const Clause& clause) override;
  ExprPtr bind_aggregate(const ast::Call& call, const Span& span, const Clause& clause) override;

  /// The columns that `calls_` read.
  std::vector<ExprPtr> operands_;
  std::vector<AggregateCall> calls_;
  std::unordered_map<const ast::Expr*, ExprPtr> row_forms_;
};

/// The second pass, over the columns of `node()`. Takes only expressions that the first has seen.
class GroupBinder final : public ExprBinder {
 public:
  /// `keys` are distinct expressions over `input`, as is all of `rows`.
  GroupBinder(const RowBinder& rows, NodePtr input, std::vector<ExprPtr> keys);

  const NodePtr& node() const { return node_; }
  ExprPtr bind_column(const Scope::Column& column, const Span& span) override;

 private:
  ExprPtr bind_node(const ast::Expr& expr, const Clause& clause) override;
  /// Null unless `row_form` is a key or an aggregate.
  ExprPtr grouped(const Expr& row_form, const Span& span) const;

  const RowBinder& rows_;
  std::vector<ExprPtr> keys_;
  NodePtr node_;
};

}  // namespace frun::binder
