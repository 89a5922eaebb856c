#include "core/plan/build.hpp"
#include "core/plan/properties.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

bool is_distinct_node(const Node& node) {
  const auto* set = std::get_if<SetNode>(&node.op);
  return set && set->kind == SetKind::Distinct;
}

/// The same different rows as `node`, for a reader that ignores how often each occurs.
NodePtr allowing_duplicates(const NodePtr& node, const NodeSet& shared) {
  if (shared.contains(node.get())) return node;
  if (is_distinct_node(*node)) return node->inputs[0];
  if (!std::holds_alternative<UnionNode>(node->op)) return node;
  std::vector<NodePtr> branches = node->inputs;
  for (NodePtr& branch : branches) {
    if (!shared.contains(branch.get()) && is_distinct_node(*branch)) branch = branch->inputs[0];
  }
  return with_inputs(node, std::move(branches));
}

NodePtr simplify_set(const NodePtr& node, SetKind kind, const NodeSet& shared) {
  if (kind == SetKind::IntersectAll || kind == SetKind::ExceptAll) return node;
  std::vector<NodePtr> inputs = node->inputs;
  if (kind == SetKind::Distinct && !inputs[0]->properties.unique_keys.empty()) return inputs[0];
  for (NodePtr& input : inputs) input = allowing_duplicates(input, shared);
  return with_inputs(node, std::move(inputs));
}

/// The result of `call` for a group of one row, or null if that is not known.
ExprPtr result_for_one_row(const AggregateCall& call, const Schema& input) {
  const AggregateFunction& function = call.function;
  if (call.filter) return nullptr;
  if (function.name == "count" && call.args.empty()) {
    return make_constant(function.type, int64_t{1});
  }
  const bool copies = function.name == "min" || function.name == "max";
  if (!copies || input[call.args[0]].type != function.type) return nullptr;
  return column_of(input, call.args[0]);
}

/// The aggregate as a projection, if it groups by a unique key; else null. That leaves a plain
/// join of a scalar subquery that looks up a primary key.
NodePtr without_grouping(const Node& node, const AggregateNode& aggregate) {
  const NodePtr& input = node.inputs[0];
  if (aggregate.keys.empty() || !is_unique_on(*input, aggregate.keys)) return nullptr;
  std::vector<ExprPtr> exprs = columns_of(input->schema, aggregate.keys);
  for (const AggregateCall& call : aggregate.calls) {
    exprs.push_back(result_for_one_row(call, input->schema));
    if (!exprs.back()) return nullptr;
  }
  return make_project(input, std::move(exprs), column_names(node));
}

NodePtr simplify_aggregate(const NodePtr& node, AggregateNode aggregate) {
  if (NodePtr projection = without_grouping(*node, aggregate)) return projection;
  const NodePtr& input = node->inputs[0];
  for (AggregateCall& call : aggregate.calls) {
    if (!call.distinct) continue;
    std::vector<size_t> columns = aggregate.keys;
    columns.insert(columns.end(), call.args.begin(), call.args.end());
    call.distinct = !call.function.ignores_duplicates && !is_unique_on(*input, std::move(columns));
  }
  return make_aggregate(input, std::move(aggregate.keys), std::move(aggregate.calls));
}

}  // namespace

Roots drop_needless_distinct(const Roots& roots) {
  return rewrite_up(roots, [](const NodePtr& node, const NodeSet& shared) {
    if (const auto* set = std::get_if<SetNode>(&node->op)) {
      return simplify_set(node, set->kind, shared);
    }
    const auto* aggregate = std::get_if<AggregateNode>(&node->op);
    return aggregate ? simplify_aggregate(node, *aggregate) : node;
  });
}

}  // namespace frun
