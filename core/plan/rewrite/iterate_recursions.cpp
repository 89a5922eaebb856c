#include <algorithm>

#include "core/data/column_list.hpp"
#include "core/plan/build.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

constexpr DataType kIterationType{TypeId::BigInt};
constexpr DataType kFlagType{TypeId::Boolean};

/// INTERSECT or EXCEPT, by counting each row's copies in both inputs.
NodePtr set_by_counting(SetKind kind, const NodePtr& left, const NodePtr& right) {
  const size_t width = left->schema.size();
  const ExprPtr yes = make_constant(kFlagType, true);
  const ExprPtr no = make_constant(kFlagType, false);
  const AggregateFunction any = resolve_aggregate("bool_or", {&kFlagType, 1}, {});
  const NodePtr counted = make_aggregate(
      make_union({append_columns(left, {yes, no}), append_columns(right, {no, yes})}),
      first_columns(width), {{any, {width}}, {any, {width + 1}}});
  const ExprPtr in_right = column_of(counted->schema, width + 1);
  return select_columns(
      make_filter(counted, {column_of(counted->schema, width),
                            kind == SetKind::Except ? make_not(in_right) : in_right}),
      first_columns(width));
}

/// The rows of `side` of a join that are not among its `pairs`, padded as the join puts them out.
NodePtr unmatched_rows(const Node& node, const NodePtr& pairs, size_t side) {
  const NodePtr& rows = node.inputs[side];
  const size_t width = rows->schema.size();
  const size_t offset = side == 0 ? 0 : node.inputs[0]->schema.size();
  std::vector<size_t> own = first_columns(width);
  JoinNode copies{.columns = own};
  for (size_t& column : own) {
    copies.keys.push_back({column, column, true});
    column += offset;
  }
  const NodePtr unmatched = make_join(
      std::move(copies), rows, set_by_counting(SetKind::Except, rows, select_columns(pairs, own)));
  std::vector<ExprPtr> padded;
  for (const size_t column : std::get<JoinNode>(node.op).columns) {
    padded.push_back(column >= offset && column < offset + width
                         ? column_of(unmatched->schema, column - offset)
                         : make_constant(pairs->schema[column].type, {}));
  }
  return make_project(unmatched, std::move(padded));
}

NodePtr outer_join_as_union(const Node& node) {
  const auto& outer = std::get<JoinNode>(node.op);
  JoinNode inner = outer;
  inner.kind = JoinKind::Inner;
  inner.columns = first_columns(node.inputs[0]->schema.size() + node.inputs[1]->schema.size());
  const NodePtr pairs = make_join(std::move(inner), node.inputs[0], node.inputs[1]);
  std::vector<NodePtr> parts{select_columns(pairs, outer.columns)};
  for (const size_t side : {0, 1}) {
    if (preserves(outer.kind, side)) parts.push_back(unmatched_rows(node, pairs, side));
  }
  return make_union(std::move(parts));
}

/// Gives the one group a row that no call counts, so that it is never empty.
NodePtr seeded_aggregate(const Node& node) {
  const NodePtr flagged = append_columns(node.inputs[0], {make_constant(kFlagType, true)});
  const NodePtr seed = make_values(flagged->schema, {{std::vector<Value>(flagged->schema.size())}});
  std::vector<AggregateCall> calls = std::get<AggregateNode>(node.op).calls;
  for (AggregateCall& call : calls) call.filter = call.filter.value_or(flagged->schema.size() - 1);
  return make_aggregate(make_union({flagged, seed}), {}, std::move(calls));
}

/// `node`, which is in a loop, from nodes that are linear in the loop's rows and aggregates.
NodePtr in_basic_operators(const NodePtr& node) {
  if (const auto* set = std::get_if<SetNode>(&node->op)) {
    return set->kind == SetKind::Distinct
               ? make_aggregate(node->inputs[0], first_columns(node->schema.size()), {})
               : set_by_counting(set->kind, node->inputs[0], node->inputs[1]);
  }
  if (const auto* join = std::get_if<JoinNode>(&node->op)) {
    for (const size_t side : {0, 1}) {
      if (preserves(join->kind, 1 - side) && node->inputs[side]->properties.in_loop) {
        return outer_join_as_union(*node);
      }
    }
  }
  const auto* aggregate = std::get_if<AggregateNode>(&node->op);
  return aggregate != nullptr && aggregate->keys.empty() ? seeded_aggregate(*node) : node;
}

/// Remakes a node of a loop with the iteration as one more column. Those of `inputs` that are in
/// the loop have theirs already.
struct IterationThreading {
  const Node& node;
  std::vector<NodePtr> inputs;

  static ExprPtr iteration_of(const Node& input) {
    return input.properties.in_loop ? column_of(input.schema, input.schema.size() - 1)
                                    : make_constant(kIterationType, int64_t{0});
  }

  NodePtr operator()(const FeedbackNode& feedback) const {
    Schema schema = node.schema;
    schema.push_back({"iteration", kIterationType, false});
    return make_feedback(feedback.recursion, std::move(schema));
  }

  NodePtr operator()(const FilterNode& filter) const {
    return make_filter(inputs[0], rebind(filter.conjuncts, inputs[0]->schema));
  }

  NodePtr operator()(const ProjectNode& project) const {
    std::vector<ExprPtr> exprs = rebind(project.exprs, inputs[0]->schema);
    exprs.push_back(iteration_of(*inputs[0]));
    return make_project(inputs[0], std::move(exprs), column_names(node));
  }

  NodePtr operator()(const UnionNode& /*all*/) {
    for (NodePtr& input : inputs) {
      if (!input->properties.in_loop) input = append_columns(input, {iteration_of(*input)});
    }
    return make_union(std::move(inputs));
  }

  NodePtr operator()(AggregateNode aggregate) const {
    aggregate.iterated = true;
    return make_aggregate(std::move(aggregate), inputs[0]);
  }

  NodePtr operator()(const UnnestNode& unnest) const {
    const NodePtr elements = make_unnest(unnest, inputs[0]);
    std::vector<size_t> columns = first_columns(elements->schema.size());
    const auto iteration = columns.begin() + std::ssize(node.inputs[0]->schema);
    std::rotate(iteration, iteration + 1, columns.end());
    return select_columns(elements, columns);
  }

  /// A pair counts from the later of its rows' iterations.
  NodePtr operator()(JoinNode join) const {
    const size_t old_width = node.inputs[0]->schema.size();
    const size_t new_width = inputs[0]->schema.size();
    const auto shifted = [&](size_t c) { return c < old_width ? c : c - old_width + new_width; };
    const Schema both = join_input_schema(*inputs[0], *inputs[1]);
    for (ExprPtr& conjunct : join.conjuncts) conjunct = renumber_columns(conjunct, both, shifted);
    for (size_t& column : join.columns) column = shifted(column);
    if (inputs[0]->properties.in_loop) join.columns.push_back(new_width - 1);
    if (inputs[1]->properties.in_loop) join.columns.push_back(both.size() - 1);
    NodePtr joined = make_join(std::move(join), inputs[0], inputs[1]);
    if (joined->schema.size() == node.schema.size() + 1) return joined;
    std::vector<ExprPtr> exprs = columns_of(joined->schema);
    exprs.end()[-2] = make_call("greatest", {exprs.end()[-2], exprs.back()});
    exprs.pop_back();
    std::vector<std::string> names = column_names(*joined);
    return make_project(joined, std::move(exprs), names);
  }

  NodePtr operator()(const auto& /*other*/) const { FRUN_UNREACHABLE(); }
};

/// Replaces each node of the loop by `remake(node, its inputs as they have become)`.
template <class Remake>
NodePtr remake_loop(const NodePtr& body, Remake remake) {
  Replacements remade;
  for (const NodePtr& node : topological_order({body})) {
    remade[node] = node->properties.in_loop ? remake(node, remade.of(node->inputs)) : node;
  }
  return remade[body];
}

NodePtr with_iteration(const NodePtr& node, std::vector<NodePtr> inputs) {
  return std::visit(IterationThreading{*node, std::move(inputs)}, node->op);
}

NodePtr with_append_only_feedback(const NodePtr& node, std::vector<NodePtr> inputs) {
  if (!is_any_of<FeedbackNode>(*node)) return with_inputs(node, std::move(inputs));
  Node feedback = *node;
  feedback.properties.append_only = true;
  return share_node(std::move(feedback));
}

}  // namespace

Roots iterate_recursions(const Roots& roots) {
  return rewrite_up(roots, [](const NodePtr& node, const NodeSet&) {
    const auto* recursion = std::get_if<RecursionNode>(&node->op);
    if (recursion == nullptr) return node->properties.in_loop ? in_basic_operators(node) : node;
    const NodePtr& body = node->inputs[0];
    if (!body->properties.in_loop) return body;
    // By induction: if the body deletes nothing while its feedback does not, it never does.
    if (const NodePtr growing = remake_loop(body, with_append_only_feedback);
        growing->properties.append_only) {
      return make_recursion(*recursion, growing);
    }
    RecursionNode iterated = *recursion;
    iterated.iterated = true;
    return make_recursion(std::move(iterated), remake_loop(body, with_iteration));
  });
}

}  // namespace frun
