#pragma once

#include <functional>
#include <unordered_set>
#include <vector>

#include "core/plan/node.hpp"

// A plan is as deep as its chain of views is long, so nothing that walks one recurses.

namespace frun {

/// The nodes whose rows leave the plan, one for each view. They may repeat.
using Roots = std::vector<NodePtr>;
using NodeSet = std::unordered_set<const Node*>;

/// Marks off a part of a plan: the nodes for which it holds. An empty one holds for all.
using NodeTest = std::function<bool(const Node&)>;

template <class... Ops>
bool is_any_of(const Node& node) {
  return (std::holds_alternative<Ops>(node.op) || ...);
}

/// Every node under `roots`, once, each after its inputs. A node outside `part` is listed, but not
/// entered.
std::vector<NodePtr> topological_order(const Roots& roots, const NodeTest& part = {});

/// The nodes that are read more than once. Being a root counts as being read. A node outside
/// `part` is not entered.
NodeSet shared_nodes(const Roots& roots, const NodeTest& part = {});

}  // namespace frun
