#pragma once

#include <unordered_set>
#include <vector>

#include "core/plan/node.hpp"

// A plan is as deep as its chain of views is long, so nothing that walks one recurses.

namespace frun {

/// The nodes whose rows leave the plan, one for each view. They may repeat.
using Roots = std::vector<NodePtr>;
using NodeSet = std::unordered_set<const Node*>;

/// Every node under `roots`, once, each after its inputs.
std::vector<NodePtr> topological_order(const Roots& roots);

/// The nodes that are read more than once. Being a root counts as being read.
NodeSet shared_nodes(const Roots& roots);

}  // namespace frun
