#include <algorithm>
#include <iterator>
#include <set>

#include "core/plan/build.hpp"
#include "core/plan/input_columns.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

/// Columns in which a NULL dooms the row: it can have no effect on any view.
using DoomedByNull = std::set<size_t>;

/// How many of the call's first arguments make it NULL by being NULL.
size_t strict_arguments(const Expr& expr) {
  constexpr std::string_view kStrict[] = {"+",         "-",    "*",     "/",
                                          "%",         "||",   "not",   "cast",
                                          "safe_cast", "like", "ilike", "decimal_compare"};
  if (is_call(expr, "in")) return 1;
  const auto is_named = [&](std::string_view name) { return is_call(expr, name); };
  return is_comparison(expr) || std::ranges::any_of(kStrict, is_named) ? expr.args.size() : 0;
}

/// Adds the columns that make `expr` NULL by being NULL.
void add_strict_columns(const Expr& expr, DoomedByNull& columns) {
  if (expr.kind == ExprKind::Column) columns.insert(expr.column);
  for (size_t i = strict_arguments(expr); i-- > 0;) add_strict_columns(*expr.args[i], columns);
}

/// Adds the columns that keep `condition` from being TRUE by being NULL.
void add_rejected_columns(const Expr& condition, DoomedByNull& columns) {
  if (condition.kind == ExprKind::And || is_call(condition, "is_true")) {
    for (const ExprPtr& arg : condition.args) add_rejected_columns(*arg, columns);
  } else if (condition.kind == ExprKind::Or) {
    DoomedByNull common;
    add_rejected_columns(*condition.args[0], common);
    for (size_t i = 1; i < condition.args.size() && !common.empty(); ++i) {
      DoomedByNull branch;
      add_rejected_columns(*condition.args[i], branch);
      std::erase_if(common, [&](size_t column) { return !branch.contains(column); });
    }
    columns.merge(common);
  } else if (is_call(condition, "is_false")) {
    add_strict_columns(*condition.args[0], columns);
  } else if (is_call(condition, "not") && is_call(*condition.args[0], "is_null")) {
    add_strict_columns(*condition.args[0]->args[0], columns);
  } else {
    add_strict_columns(condition, columns);
  }
}

JoinKind join_kind(bool preserves_left, bool preserves_right) {
  if (preserves_left) return preserves_right ? JoinKind::Full : JoinKind::Left;
  return preserves_right ? JoinKind::Right : JoinKind::Inner;
}

Descent<DoomedByNull> simplify_join(const NodePtr& node, JoinNode join,
                                    const DoomedByNull& doomed) {
  const size_t left_width = node->inputs[0]->schema.size();
  std::vector<DoomedByNull> sides(2);
  const auto side_of = [&](size_t column) -> size_t { return column < left_width ? 0 : 1; };
  const auto doom = [&](size_t column) {
    sides[side_of(column)].insert(column - side_of(column) * left_width);
  };
  for (const size_t column : doomed) doom(join.columns[column]);
  join.kind = join_kind(preserves(join.kind, 0) && sides[1].empty(),
                        preserves(join.kind, 1) && sides[0].empty());

  DoomedByNull unmatched;
  for (const ExprPtr& conjunct : join.conjuncts) add_rejected_columns(*conjunct, unmatched);
  for (const size_t column : unmatched) {
    if (!preserves(join.kind, side_of(column))) doom(column);
  }
  NodePtr simplified = join.kind == std::get<JoinNode>(node->op).kind
                           ? node
                           : make_join(std::move(join), node->inputs[0], node->inputs[1]);
  return {node->inputs, std::move(sides), std::bind_front(with_inputs, std::move(simplified))};
}

/// For any node but a join.
DoomedByNull doomed_in_inputs(const Node& node, DoomedByNull doomed) {
  DoomedByNull below;
  if (std::holds_alternative<RecursionNode>(node.op)) return below;
  if (const auto* project = std::get_if<ProjectNode>(&node.op)) {
    for (const size_t column : doomed) add_strict_columns(*project->exprs[column], below);
    return below;
  }
  if (const auto* aggregate = std::get_if<AggregateNode>(&node.op)) {
    for (const size_t column : doomed) {
      if (column < aggregate->keys.size()) below.insert(aggregate->keys[column]);
    }
    return below;
  }
  if (const auto* filter = std::get_if<FilterNode>(&node.op)) {
    for (const ExprPtr& conjunct : filter->conjuncts) add_rejected_columns(*conjunct, doomed);
  }
  std::erase_if(doomed, [&](size_t column) { return !can_filter_below(node, column); });
  return doomed;
}

struct OuterJoinSimplification {
  static Descent<DoomedByNull> descend(const NodePtr& node, DoomedByNull doomed, const NodeSet&) {
    if (const auto* join = std::get_if<JoinNode>(&node->op)) {
      return simplify_join(node, *join, doomed);
    }
    return {node->inputs,
            std::vector(node->inputs.size(), doomed_in_inputs(*node, std::move(doomed))),
            std::bind_front(with_inputs, node)};
  }

  static NodePtr settle(NodePtr node, const DoomedByNull&) { return node; }
};

}  // namespace

Roots simplify_outer_joins(const Roots& roots) {
  return rewrite_down<DoomedByNull>(roots, OuterJoinSimplification{});
}

}  // namespace frun
