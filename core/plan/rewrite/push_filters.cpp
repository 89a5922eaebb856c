#include <algorithm>

#include "core/plan/build.hpp"
#include "core/plan/input_columns.hpp"
#include "core/plan/rewrite/conjuncts.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/join_region.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/rank_bounds.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

/// A conjunct passes at most this many nodes, so that a chain of views takes linear time.
constexpr size_t kMaxPushDepth = 64;
/// The most work that a conjunct may repeat to get below a projection, unless a join is there.
constexpr size_t kMaxRepeatedCost = 8;

/// A conjunct on its way down.
struct Pushed {
  ExprPtr expr;
  /// How many nodes it has passed.
  size_t depth = 0;
};

/// What a node's rows must satisfy.
using Pending = std::vector<Pushed>;

/// A conjunct as it reads below a node, or null if it must stay above.
using Translation = std::function<ExprPtr(const ExprPtr& conjunct)>;

void append_pending(Pending& pending, const std::vector<ExprPtr>& conjuncts, size_t depth = 0) {
  for (ExprPtr& conjunct : split_conjuncts(conjuncts)) {
    pending.push_back({std::move(conjunct), depth});
  }
}

std::vector<ExprPtr> pending_exprs(const Pending& pending) {
  std::vector<ExprPtr> exprs;
  exprs.reserve(pending.size());
  for (const Pushed& pushed : pending) exprs.push_back(pushed.expr);
  return exprs;
}

NodePtr apply_conjuncts(NodePtr node, const std::vector<ExprPtr>& condition) {
  std::vector<ExprPtr> conjuncts = arrange_conjuncts(rebind(condition, node->schema));
  if (std::ranges::any_of(conjuncts, [](const ExprPtr& c) { return never_holds(*c); })) {
    return make_values(node->schema, {});
  }
  return conjuncts.empty() ? node : make_filter(std::move(node), std::move(conjuncts));
}

NodePtr apply_pending(NodePtr node, const Pending& pending) {
  return apply_conjuncts(std::move(node), pending_exprs(pending));
}

/// Takes the conjuncts that can pass a node out of `pending`, and returns them translated. Any
/// conjunct may guard one that can fail, so those pass only if all do.
Pending take_passing(Pending& pending, const Translation& translate) {
  std::vector<ExprPtr> translated;
  for (const Pushed& pushed : pending) {
    translated.push_back(pushed.depth < kMaxPushDepth ? translate(pushed.expr) : nullptr);
  }
  const bool all_pass = std::ranges::find(translated, nullptr) == translated.end();
  Pending passing;
  Pending staying;
  for (size_t i = 0; i < pending.size(); ++i) {
    if (translated[i] && (all_pass || !translated[i]->can_fail)) {
      append_pending(passing, {translated[i]}, pending[i].depth + 1);
    } else {
      staying.push_back(std::move(pending[i]));
    }
  }
  pending = std::move(staying);
  return passing;
}

ExprPtr below_projection(const ExprPtr& conjunct, const ProjectNode& project, const Node& input) {
  size_t size = 0;
  size_t cost = 0;
  for_each_column(*conjunct, [&](size_t column) {
    if (size > kMaxInlinedSize) return;
    size += expr_size(*project.exprs[column]);
    cost += expr_cost(*project.exprs[column]);
  });
  if (size > 0 && size + expr_size(*conjunct) > kMaxInlinedSize) return nullptr;
  if (cost > kMaxRepeatedCost && !std::holds_alternative<JoinNode>(input.op)) return nullptr;
  return inline_columns(conjunct, project.exprs);
}

ExprPtr below_aggregate(const ExprPtr& conjunct, const AggregateNode& aggregate,
                        const Node& input) {
  const std::vector<size_t> columns = columns_read(*conjunct);
  if (columns.empty() || columns.back() >= aggregate.keys.size()) return nullptr;
  return renumber_columns(conjunct, input.schema, [&](size_t key) { return aggregate.keys[key]; });
}

/// For a node that is neither a filter nor a join.
ExprPtr below_node(const ExprPtr& conjunct, const Node& node) {
  if (node.inputs.empty() || std::holds_alternative<RecursionNode>(node.op)) return nullptr;
  if (const auto* project = std::get_if<ProjectNode>(&node.op)) {
    return below_projection(conjunct, *project, *node.inputs[0]);
  }
  if (const auto* aggregate = std::get_if<AggregateNode>(&node.op)) {
    return below_aggregate(conjunct, *aggregate, *node.inputs[0]);
  }
  const auto can_pass = [&](size_t column) { return can_filter_below(node, column); };
  if (!std::ranges::all_of(columns_read(*conjunct), can_pass)) return nullptr;
  const auto* set = std::get_if<SetNode>(&node.op);
  const bool drops_values =
      set ? set->kind != SetKind::Distinct : is_any_of<TopNNode, UnnestNode, TimeNode>(node);
  return drops_values && conjunct->can_fail ? nullptr : conjunct;
}

/// `conjunct` as it reads in `input`, whose first column it calls `offset`.
Pushed shifted_into(const Pushed& conjunct, const Node& input, size_t offset) {
  const auto shift = [&](size_t column) { return column - offset; };
  return {renumber_columns(conjunct.expr, input.schema, shift), conjunct.depth};
}

Descent<Pending> push_into_inner_joins(const NodePtr& node, Pending pending, const NodeSet& shared,
                                       Estimates& estimates) {
  JoinRegion region = flatten_joins(node, shared);
  Pending conjuncts = take_passing(pending, [&](const ExprPtr& conjunct) {
    return renumber_columns(conjunct, region.schema, [&](size_t c) { return region.columns[c]; });
  });
  append_pending(conjuncts, std::exchange(region.conjuncts, {}));
  append_pending(conjuncts, implied_comparisons(pending_exprs(conjuncts)));

  Descent<Pending> descent{region.relations, std::vector<Pending>(region.relations.size())};
  const auto push = [&](const Pushed& conjunct, size_t relation) {
    descent.contexts[relation].push_back(
        shifted_into(conjunct, *region.relations[relation], region.offsets[relation]));
  };
  for (const Pushed& conjunct : conjuncts) {
    const std::vector<size_t> read = region.relations_read(*conjunct.expr);
    if (never_holds(*conjunct.expr)) {
      pending.push_back(conjunct);
    } else if (read.size() == 1 && !conjunct.expr->can_fail) {
      push(conjunct, read[0]);
    } else {
      region.conjuncts.push_back(conjunct.expr);
      for (const size_t relation : read) {
        const ExprPtr implied = implied_disjunction(
            *conjunct.expr, [&](size_t column) { return region.relation_of(column) == relation; });
        if (implied) push({implied, conjunct.depth}, relation);
      }
    }
  }
  descent.assemble = [region = std::move(region), &estimates,
                      pending = std::move(pending)](std::vector<NodePtr> relations) mutable {
    region.relations = std::move(relations);
    return apply_pending(order_joins(region, estimates), pending);
  };
  return descent;
}

/// Conjuncts from above go to an input whose columns are never padded, and those of the join's
/// condition to an input whose unmatched rows are dropped.
Descent<Pending> push_into_outer_join(const NodePtr& node, Pending pending) {
  JoinNode join = std::get<JoinNode>(node->op);
  const Schema schema = join_input_schema(*node->inputs[0], *node->inputs[1]);
  const size_t left_width = node->inputs[0]->schema.size();
  // The input that alone decides a conjunct, if it has unmatched rows put out or not, as asked.
  const auto deciding_side = [&](const Expr& conjunct, bool preserved) -> std::optional<size_t> {
    const auto side = join_side(conjunct, left_width);
    if (!side || conjunct.can_fail || join.kind == JoinKind::Full) return std::nullopt;
    return preserves(join.kind, *side) == preserved ? side : std::nullopt;
  };
  Descent<Pending> descent{node->inputs, std::vector<Pending>(2)};
  const auto push = [&](const Pushed& conjunct, size_t side) {
    descent.contexts[side].push_back(
        shifted_into(conjunct, *node->inputs[side], side * left_width));
  };

  std::vector<ExprPtr> known = split_conjuncts(std::exchange(join.conjuncts, {}));
  for (const ExprPtr& conjunct : known) {
    if (const auto side = deciding_side(*conjunct, false)) {
      push({conjunct}, *side);
    } else {
      join.conjuncts.push_back(conjunct);
    }
  }
  const Pending passing = take_passing(pending, [&](const ExprPtr& conjunct) {
    ExprPtr below = renumber_columns(conjunct, schema, [&](size_t c) { return join.columns[c]; });
    return deciding_side(*below, true) ? below : nullptr;
  });
  for (const Pushed& conjunct : passing) {
    push(conjunct, join.kind == JoinKind::Left ? 0 : 1);
    known.push_back(conjunct.expr);
  }
  for (const ExprPtr& conjunct : implied_comparisons(known)) {
    if (const auto side = deciding_side(*conjunct, false)) push({conjunct}, *side);
  }

  join.conjuncts = arrange_conjuncts(join.conjuncts);
  descent.assemble = [node = make_join(std::move(join), node->inputs[0], node->inputs[1]),
                      pending = std::move(pending)](std::vector<NodePtr> inputs) {
    return apply_pending(with_inputs(node, std::move(inputs)), pending);
  };
  return descent;
}

struct FilterPushdown {
  Estimates& estimates;

  Descent<Pending> descend(const NodePtr& node, Pending pending, const NodeSet& shared) const {
    if (const auto* filter = std::get_if<FilterNode>(&node->op)) {
      append_pending(pending, filter->conjuncts);
      Descent<Pending> descent{node->inputs, {}, [](std::vector<NodePtr> in) { return in[0]; }};
      descent.contexts.push_back(std::move(pending));
      return descent;
    }
    if (const auto* join = std::get_if<JoinNode>(&node->op)) {
      return join->kind == JoinKind::Inner
                 ? push_into_inner_joins(node, std::move(pending), shared, estimates)
                 : push_into_outer_join(node, std::move(pending));
    }
    const Pending passing =
        take_passing(pending, [&](const ExprPtr& conjunct) { return below_node(conjunct, *node); });
    return {node->inputs, std::vector(node->inputs.size(), passing),
            [node, pending = std::move(pending)](std::vector<NodePtr> inputs) {
              const NodePtr rewritten = with_inputs(node, std::move(inputs));
              if (!is_any_of<WindowNode>(*node)) return apply_pending(rewritten, pending);
              std::vector<ExprPtr> conjuncts = pending_exprs(pending);
              NodePtr bounded = absorb_rank_bounds(rewritten, conjuncts);
              return apply_conjuncts(std::move(bounded), conjuncts);
            }};
  }

  static NodePtr settle(NodePtr node, const Pending& pending) {
    return apply_pending(std::move(node), pending);
  }
};

}  // namespace

Roots push_filters(const Roots& roots) {
  Estimates estimates;
  return rewrite_down<Pending>(roots, FilterPushdown{estimates});
}

}  // namespace frun
