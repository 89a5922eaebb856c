#pragma once

#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/plan/graph.hpp"

namespace frun {

/// `node` over other inputs with the same column types. Nullability is derived again.
NodePtr with_inputs(const NodePtr& node, std::vector<NodePtr> inputs);

/// The names of a node's columns.
std::vector<std::string> column_names(const Node& node);

/// The input columns that `node` puts out, if it is a projection that computes nothing.
std::optional<std::vector<size_t>> selected_columns(const Node& node);

/// What has become of each node of a plan.
class Replacements {
 public:
  NodePtr& operator[](const NodePtr& node) { return by_node_[node.get()]; }
  /// Each of `nodes` must have one.
  std::vector<NodePtr> of(std::vector<NodePtr> nodes) const;

 private:
  std::unordered_map<const Node*, NodePtr> by_node_;
};

/// Replaces each node, inputs first. `rewrite` gets the node over its rewritten inputs, and those
/// of the rewritten nodes that are read more than once.
Roots rewrite_up(const Roots& roots,
                 const std::function<NodePtr(const NodePtr& node, const NodeSet& shared)>& rewrite);

/// How to rewrite a node: which nodes below it to rewrite, what to tell each of them, and how to
/// put the results together.
template <class Context>
struct Descent {
  std::vector<NodePtr> inputs;
  std::vector<Context> contexts;
  std::function<NodePtr(std::vector<NodePtr> inputs)> assemble;
};

/// Replaces each node, given what its reader says about it. `pass` has
///
///     Descent<Context> descend(const NodePtr& node, Context context, const NodeSet& shared);
///     NodePtr settle(NodePtr rewritten, Context context);
///
/// A shared node is rewritten once, with an empty context. Each reader's is settled on top of that.
template <class Context, class Pass>
Roots rewrite_down(const Roots& roots, const Pass& pass) {
  struct Frame {
    Descent<Context> descent;
    std::vector<NodePtr> rewritten;
  };
  const NodeSet shared = shared_nodes(roots);
  std::unordered_map<const Node*, NodePtr> done;
  std::vector<Frame> path;
  path.push_back({{roots, std::vector<Context>(roots.size())}});
  while (true) {
    Frame& frame = path.back();
    const size_t next = frame.rewritten.size();
    if (next < frame.descent.inputs.size()) {
      const NodePtr input = frame.descent.inputs[next];
      Context& context = frame.descent.contexts[next];
      if (!shared.contains(input.get())) {
        path.push_back({pass.descend(input, std::move(context), shared)});
      } else if (const auto found = done.find(input.get()); found != done.end()) {
        frame.rewritten.push_back(pass.settle(found->second, std::move(context)));
      } else {
        path.push_back({pass.descend(input, Context{}, shared)});
      }
      continue;
    }
    if (path.size() == 1) return std::move(frame.rewritten);
    NodePtr result = frame.descent.assemble(std::move(frame.rewritten));
    path.pop_back();
    Frame& reader = path.back();
    const Node* original = reader.descent.inputs[reader.rewritten.size()].get();
    if (shared.contains(original)) {
      done.emplace(original, std::move(result));
    } else {
      reader.rewritten.push_back(std::move(result));
    }
  }
}

}  // namespace frun
