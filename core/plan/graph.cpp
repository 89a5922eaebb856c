#include "core/plan/graph.hpp"

namespace frun {

std::vector<NodePtr> topological_order(const Roots& roots, const NodeTest& part) {
  struct Visit {
    const NodePtr* node;
    size_t next_input = 0;
  };
  std::vector<NodePtr> order;
  NodeSet seen;
  std::vector<Visit> path;
  const auto enter = [&](const NodePtr& node) {
    if (!seen.insert(node.get()).second) return;
    path.push_back({&node, !part || part(*node) ? 0 : node->inputs.size()});
  };
  for (const NodePtr& root : roots) {
    enter(root);
    while (!path.empty()) {
      const NodePtr& node = *path.back().node;
      if (path.back().next_input < node->inputs.size()) {
        enter(node->inputs[path.back().next_input++]);
      } else {
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

NodeSet shared_nodes(const Roots& roots, const NodeTest& part) {
  NodeSet seen;
  NodeSet shared;
  std::vector<const Node*> reads;
  for (const NodePtr& root : roots) reads.push_back(root.get());
  while (!reads.empty()) {
    const Node* node = reads.back();
    reads.pop_back();
    if (!seen.insert(node).second) {
      shared.insert(node);
      continue;
    }
    if (part && !part(*node)) continue;
    for (const NodePtr& input : node->inputs) reads.push_back(input.get());
  }
  return shared;
}

}  // namespace frun
