#pragma once

#include "core/plan/node.hpp"

namespace frun::binder {

/// Joins each left row with the nearest right row that has equal keys and satisfies `match`, which
/// compares a time of each side. The expressions number the left columns, then the right.
///
/// Both sides' rows are put in one order, by key and time. A window function then carries each
/// right row forward to the left rows after it.
NodePtr make_asof_join(JoinKind kind, const NodePtr& left, const NodePtr& right,
                       const std::vector<ExprPtr>& equalities, const ExprPtr& match);

}  // namespace frun::binder
