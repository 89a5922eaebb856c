#pragma once

#include <vector>

#include "core/plan/graph.hpp"
#include "core/plan/rewrite/estimates.hpp"

namespace frun {

/// Adjacent inner joins as one join of many relations, whose order is free. Columns are numbered
/// through all the relations.
struct JoinRegion {
  std::vector<NodePtr> relations;
  /// For each relation: the number of its first column.
  std::vector<size_t> offsets;
  Schema schema;
  std::vector<ExprPtr> conjuncts;
  /// What the region puts out.
  std::vector<size_t> columns;

  size_t relation_of(size_t column) const;
  /// The relations that `expr` reads, in ascending order.
  std::vector<size_t> relations_read(const Expr& expr) const;
};

/// The region from the inner join `root` down, through filters and selections of columns. It ends
/// at a shared node, and at a condition that can fail, which so stays where it was written. A long
/// chain of views is cut into several regions, but the joins of one FROM clause are not.
JoinRegion flatten_joins(const NodePtr& root, const NodeSet& shared);

/// Joins the relations along their conjuncts, so that a cross product comes last and only where
/// nothing connects them. A join stores its inputs, so where all sizes can be guessed, the join
/// with the smallest result comes first. Otherwise it prefers a join on a unique key, whose result
/// is no larger than an input, and then the order of the query's text.
///
/// Conjuncts that can fail go to the last join, which all the others guard, but for an equality
/// that is the only key between two parts.
NodePtr order_joins(const JoinRegion& region, Estimates& estimates);

}  // namespace frun
