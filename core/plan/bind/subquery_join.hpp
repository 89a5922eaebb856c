#pragma once

#include "core/plan/bind/terms.hpp"

// Joins that give each row the value of a subquery. Each function replaces `rows` by a node that
// has the same columns first. Its `operands` are those of the term, and read `rows`.

namespace frun::binder {

/// The columns of `rows` that hold `exprs`, after appending those that it lacks.
std::vector<size_t> ensure_columns(NodePtr& rows, const std::vector<ExprPtr>& exprs);

/// The node of `plan`, with OuterRowNodes that number the columns of `rows`.
NodePtr correlate(const Subplan& plan, NodePtr& rows, std::span<const ExprPtr> operands,
                  const Span& span);

/// Gives the subquery's value, over the new `rows`.
ExprPtr join_subquery(NodePtr& rows, const Term& subquery, const std::vector<ExprPtr>& operands);

/// The same, but the subquery runs only for rows where `guard` is TRUE. Its value in the others is
/// of no use.
ExprPtr join_subquery_if(const ExprPtr& guard, NodePtr& rows, const Term& subquery,
                         const std::vector<ExprPtr>& operands);

/// Keeps the rows for which the subquery is TRUE.
void filter_by_subquery(NodePtr& rows, const Term& subquery, const std::vector<ExprPtr>& operands);

/// Left-joins `rows` with `table` where their `columns` are not distinct from its first ones, and
/// gives its last column.
ExprPtr look_up(NodePtr& rows, const std::vector<size_t>& columns, const NodePtr& table);

}  // namespace frun::binder
