#pragma once

#include <vector>

#include "core/plan/node.hpp"

namespace frun {

/// A node with the columns of the WindowNode `node`, for a reader that filters it by `conjuncts`.
/// If they give a rank an upper bound, it is a top-N, which ranks only the rows within the bound.
/// Takes out the conjuncts that the result satisfies.
NodePtr absorb_rank_bounds(const NodePtr& node, std::vector<ExprPtr>& conjuncts);

}  // namespace frun
