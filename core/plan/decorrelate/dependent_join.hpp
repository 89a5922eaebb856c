#pragma once

#include <vector>

#include "core/plan/node.hpp"

// Correlation. No expression ever refers to another query's row. A sub-plan that needs columns of
// an enclosing query, at any depth, cross-joins them in and then reads them as its own:
//
//     rows = make_join(JoinKind::Inner, rows, make_outer_row(query, schema, {3}), {});
//
// It may do so at any place and as often as it likes, with one column or all; those that nothing
// reads cost nothing. `query` is any number that tells the enclosing queries apart, such as their
// depth. Whoever binds that query then calls `make_dependent_join` with the same number.
//
// These shapes make the best plans, and are right for uncorrelated subqueries too:
//
//     LATERAL, APPLY    Inner or Left, with the ON condition.
//     UNNEST(t.a)       The same, where `right` is an UnnestNode over the outer row, with any
//                       projections below and above it. No join is left of it.
//     EXISTS            Left, where `right` is Distinct over a projection to the constant TRUE.
//                       Test that column for NULL; a filter on it makes the join an inner one.
//     x IN, as a filter Inner on x = y, where `right` is Distinct over the projection to y.
//     A single value    Left, where `right` has at most one row: it has an empty unique key, or is
//                       made so by an aggregate without keys.
//
// Filter `left` by the conjuncts that hold no subquery BEFORE the join. Where equalities can't
// stand in for it, the subquery is computed for the different values in `left`; nothing is pushed
// into `left` after that.

namespace frun {

/// Joins each row of `left` with the rows that `right` has when its OuterRowNodes of `query` stand
/// for that row; their `columns` number those of `left`. Puts out the columns of `left`, then those
/// of `right`, which `conjuncts` number likewise. `kind` is Inner or Left.
///
/// The result is made of ordinary nodes, and has no OuterRowNode of `query`. Those of other
/// queries, in either input, stay. If `right` has none of `query`, this is `make_join`, of any
/// kind.
///
/// Throws DiagnosticError if a recursion in `right` depends on the row.
NodePtr make_dependent_join(JoinKind kind, size_t query, NodePtr left, NodePtr right,
                            std::vector<ExprPtr> conjuncts);

/// Whether `node` has an OuterRowNode of `query` below it.
bool depends_on(const Node& node, size_t query);
/// The nodes of `root` for which that holds, each after its inputs.
std::vector<NodePtr> dependent_nodes(const NodePtr& root, size_t query);

}  // namespace frun
