#include "core/plan/bind/subquery_faults.hpp"

#include <algorithm>

#include "core/functions/coercion.hpp"
#include "core/plan/build.hpp"
#include "core/plan/decorrelate/dependent_join.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun::binder {
namespace {

std::span<const ExprPtr> node_exprs(const Node& node) {
  if (const auto* filter = std::get_if<FilterNode>(&node.op)) return filter->conjuncts;
  if (const auto* project = std::get_if<ProjectNode>(&node.op)) return project->exprs;
  if (const auto* join = std::get_if<JoinNode>(&node.op)) return join->conjuncts;
  return {};
}

std::span<const AggregateCall> node_calls(const Node& node) {
  const auto* aggregate = std::get_if<AggregateNode>(&node.op);
  return aggregate ? aggregate->calls : std::span<const AggregateCall>();
}

bool own_work_can_fail(const Node& node) {
  if (const auto* window = std::get_if<WindowNode>(&node.op)) {
    return std::ranges::any_of(window->calls, &WindowCall::can_fail);
  }
  return std::ranges::any_of(node_exprs(node), &Expr::can_fail) ||
         std::ranges::any_of(node_calls(node),
                             [](const AggregateCall& call) { return call.function.can_fail; });
}

bool can_meet_bad_value(const ExprPtr& expr) {
  if (!expr->can_fail) return false;
  if (std::ranges::any_of(expr->args, can_meet_bad_value)) return true;
  if (is_call(*expr, "+") || is_call(*expr, "-") || is_call(*expr, "*")) return false;
  std::vector<ExprPtr> safe = expr->args;
  for (ExprPtr& arg : safe) {
    if (arg->can_fail) arg = make_column(0, arg->type, true);
  }
  return with_operands(*expr, std::move(safe))->can_fail;
}

/// The nodes that a subquery is made of, down to the tables and views that it names.
class SubqueryParts {
 public:
  explicit SubqueryParts(const SubqueryTerm& subquery) : subquery_(subquery) {
    for (const NodePtr& source : subquery.plan->sources) sources_.insert(source.get());
  }

  bool is_own(const Node& node) const { return !sources_.contains(&node); }

  /// With those tables and views, each after its inputs.
  std::vector<NodePtr> nodes() const {
    return topological_order({subquery_.plan->node},
                             [&](const Node& node) { return is_own(node); });
  }

  bool must_wait(const NodePtr& node) const {
    if (!is_own(*node) || depends_on(*node, subquery_.plan->query)) return false;
    if (node == subquery_.plan->node && deferred_value(subquery_)) return false;
    return std::ranges::any_of(node_exprs(*node), can_meet_bad_value) ||
           std::ranges::any_of(node_calls(*node), [](const AggregateCall& call) {
             return call.function.can_fail && call.function.fault != Fault::Overflow;
           });
  }

 private:
  const SubqueryTerm& subquery_;
  NodeSet sources_;
};

}  // namespace

bool can_fail_for_row(const Subplan& plan) {
  return std::ranges::any_of(dependent_nodes(plan.node, plan.query),
                             [](const NodePtr& node) { return own_work_can_fail(*node); });
}

ExprPtr deferred_value(const SubqueryTerm& subquery) {
  const Node& last = *subquery.plan->node;
  const auto* project = std::get_if<ProjectNode>(&last.op);
  const bool defers = subquery.kind == SubqueryTerm::Kind::Value && project &&
                      project->exprs[0]->can_fail && !depends_on(last, subquery.plan->query);
  return defers ? project->exprs[0] : nullptr;
}

bool can_fail_unasked(const SubqueryTerm& subquery) {
  const SubqueryParts parts(subquery);
  return std::ranges::any_of(parts.nodes(),
                             [&](const NodePtr& node) { return parts.must_wait(node); });
}

SubqueryTerm held_until_asked(SubqueryTerm subquery, const NodePtr& asking) {
  const NodePtr asked =
      make_domain(make_project(asking, {make_constant(kBooleanType, true)}, {"asked"}));
  const SubqueryParts parts(subquery);
  Replacements done;
  NodeSet held;
  for (const NodePtr& node : parts.nodes()) {
    std::vector<NodePtr> inputs = parts.is_own(*node) ? done.of(node->inputs) : node->inputs;
    const bool waits = parts.must_wait(node);
    for (NodePtr& input : inputs) {
      if (!waits || held.contains(input.get())) continue;
      input = select_columns(make_join(JoinKind::Inner, input, asked, {}),
                             first_columns(input->schema.size()));
    }
    const bool is_held =
        is_any_of<FilterNode, ProjectNode>(*node) && (waits || held.contains(inputs[0].get()));
    done[node] = with_inputs(node, std::move(inputs));
    if (is_held) held.insert(done[node].get());
  }
  auto plan = std::make_shared<Subplan>(*subquery.plan);
  plan->node = done[plan->node];
  subquery.plan = std::move(plan);
  return subquery;
}

}  // namespace frun::binder
