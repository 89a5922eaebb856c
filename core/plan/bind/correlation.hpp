#pragma once

#include <functional>

#include "core/plan/bind/expressions.hpp"

namespace frun::binder {

/// What a subquery reads of the query around it.
///
/// A name that the subquery does not know is bound by the enclosing query, which may in turn pass
/// it on. So a subquery deals only with the query next to it, however far out the column lies.
class Correlation {
 public:
  /// Calls `bind_inner` with a context in which names fall back to `binder`.
  static Subplan bind(ExprBinder& binder, const Clause& clause,
                      const std::function<NodePtr(const Context&)>& bind_inner);

  /// Whether the enclosing queries have the name, or the table, that `reference` starts with.
  bool knows(const ast::Expr& reference) const { return binder_.knows(reference, clause_); }
  /// `table.column` for each column of an enclosing query's table; none if there is no such table.
  ast::Exprs expand(const ast::Expr& table);
  /// Binds `reference` in the enclosing query, and gives the term that reads it in the subquery.
  Term capture(const ast::Expr& reference);
  /// Whether an aggregate of just these captured values is one of an enclosing query.
  bool takes_aggregate(const std::vector<size_t>& indexes) const;

  /// One row, with the captured value number `index`.
  NodePtr read(size_t index);
  /// Notes that the subquery, and so each around it, names a table or a view with these rows.
  void add_source(const NodePtr& rows);

 private:
  Correlation(ExprBinder& binder, const Clause& clause);

  ExprBinder& binder_;
  Clause clause_;
  size_t query_;
  /// For each value: how it was written, what that is to `binder_`, and its column.
  ast::Exprs references_;
  std::vector<ExprPtr> values_;
  Schema row_;
  std::vector<size_t> read_;
  std::vector<NodePtr> sources_;
  std::vector<std::shared_ptr<const ast::Expr>> expanded_;
};

/// The operands that give `plan` its references. `binder` need not be the one that it was made
/// with.
std::vector<ExprPtr> bind_references(ExprBinder& binder, const Clause& clause, const Subplan& plan);

}  // namespace frun::binder
