#include "core/plan/rewrite/traverse.hpp"

#include "core/plan/build.hpp"
#include "core/plan/rewrite/expressions.hpp"

namespace frun {
namespace {

struct InputReplacement {
  const NodePtr& node;
  std::vector<NodePtr>& inputs;

  NodePtr operator()(const ScanNode&) const { return node; }
  NodePtr operator()(const ValuesNode&) const { return node; }
  NodePtr operator()(const FilterNode& filter) const {
    return make_filter(inputs[0], rebind(filter.conjuncts, inputs[0]->schema));
  }
  NodePtr operator()(const ProjectNode& project) const {
    return make_project(inputs[0], rebind(project.exprs, inputs[0]->schema), column_names(*node));
  }
  NodePtr operator()(JoinNode join) const {
    if (!join.conjuncts.empty()) {
      join.conjuncts = rebind(join.conjuncts, join_input_schema(*inputs[0], *inputs[1]));
    }
    return make_join(std::move(join), inputs[0], inputs[1]);
  }
  NodePtr operator()(const JoinIndexNode& index) const {
    return make_join_index(inputs[0], index.keys);
  }
  NodePtr operator()(const RepartitionNode& repartition) const {
    return make_repartition(repartition, inputs[0]);
  }
  NodePtr operator()(const AggregateNode& aggregate) const {
    return make_aggregate(aggregate, inputs[0]);
  }
  NodePtr operator()(const UnionNode&) const { return make_union(std::move(inputs)); }
  NodePtr operator()(const SetNode& set) const {
    return set.is_domain ? make_domain(inputs[0]) : make_set(set.kind, std::move(inputs));
  }
  NodePtr operator()(const WindowNode& window) const { return make_window(window, inputs[0]); }
  NodePtr operator()(const TopNNode& top) const { return make_top_n(top, inputs[0]); }
  NodePtr operator()(const UnnestNode& unnest) const { return make_unnest(unnest, inputs[0]); }
  NodePtr operator()(const TimeNode& time) const { return make_time(time, inputs[0]); }
  NodePtr operator()(const OuterRowNode&) const { return node; }
  NodePtr operator()(const FeedbackNode&) const { return node; }
  NodePtr operator()(const RecursionNode& recursion) const {
    return make_recursion(recursion, inputs[0]);
  }
};

}  // namespace

NodePtr with_inputs(const NodePtr& node, std::vector<NodePtr> inputs) {
  if (inputs == node->inputs) return node;
  return std::visit(InputReplacement{node, inputs}, node->op);
}

std::vector<std::string> column_names(const Node& node) {
  std::vector<std::string> names;
  names.reserve(node.schema.size());
  for (const Field& field : node.schema) names.push_back(field.name);
  return names;
}

std::optional<std::vector<size_t>> selected_columns(const Node& node) {
  const auto* project = std::get_if<ProjectNode>(&node.op);
  if (!project) return std::nullopt;
  std::vector<size_t> columns;
  for (const ExprPtr& expr : project->exprs) {
    if (expr->kind != ExprKind::Column) return std::nullopt;
    columns.push_back(expr->column);
  }
  return columns;
}

std::vector<NodePtr> Replacements::of(std::vector<NodePtr> nodes) const {
  for (NodePtr& node : nodes) node = by_node_.at(node.get());
  return nodes;
}

Roots rewrite_up(const Roots& roots,
                 const std::function<NodePtr(const NodePtr&, const NodeSet&)>& rewrite) {
  const NodeSet was_shared = shared_nodes(roots);
  NodeSet shared;
  Replacements done;
  for (const NodePtr& node : topological_order(roots)) {
    NodePtr result = rewrite(with_inputs(node, done.of(node->inputs)), shared);
    if (was_shared.contains(node.get())) shared.insert(result.get());
    done[node] = std::move(result);
  }
  return done.of(roots);
}

}  // namespace frun
