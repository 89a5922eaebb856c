#pragma once

#include <unordered_map>

#include "core/plan/bind/expressions.hpp"

namespace frun::binder {

/// The rows of a query on their way through its clauses. Takes the expressions of one ExprBinder,
/// and adds the operators that compute their terms, but for aggregates. Columns are only ever
/// appended, so an expression that it has given stays valid.
class Rows {
 public:
  /// `node` starts with the columns of the binder's input. Keeps a reference to `binder`.
  Rows(const ExprBinder& binder, NodePtr node)
      : context_(binder.context()), terms_(binder.terms()), node_(std::move(node)) {}

  const NodePtr& node() const { return node_; }

  /// Computes the window functions in `exprs` over the rows as they are now. Must come before any
  /// other use of those.
  void add_windows(const std::vector<ExprPtr>& exprs);
  /// `exprs` without terms, over `node()`.
  std::vector<ExprPtr> compute(const std::vector<ExprPtr>& exprs);
  void filter(const std::vector<ExprPtr>& conjuncts);
  NodePtr project(const std::vector<ExprPtr>& exprs, const std::vector<std::string>& names = {});

 private:
  struct Computed {
    ExprPtr value;
    /// It is right only in the rows that have asked for it so far.
    bool partial = false;
  };
  /// Argument number `arg` of `parent`.
  struct Step {
    const Expr* parent;
    size_t arg;
  };

  void add_terms(const Expr& expr);
  void add_term(size_t column, const Term& term);
  void add_subquery(size_t column, Term term);
  void filter_by_terms(const ExprPtr& conjunct);
  void count_join(const Span& span);
  ExprPtr without_terms(const ExprPtr& expr) const;
  /// Whether CASE or COALESCE decides if the value at the end of `path_` is needed.
  bool is_in_branch() const;
  /// The conditions under which that value is needed.
  std::vector<ExprPtr> guards() const;

  const Context& context_;
  const Terms& terms_;
  NodePtr node_;
  /// By the term's column.
  std::unordered_map<size_t, Computed> computed_;
  /// From the whole expression to the part that `add_terms` is at.
  std::vector<Step> path_;
  size_t joins_ = 0;
};

}  // namespace frun::binder
