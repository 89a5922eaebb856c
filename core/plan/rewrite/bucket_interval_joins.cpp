#include <algorithm>
#include <map>

#include "core/data/calendar.hpp"
#include "core/plan/build.hpp"
#include "core/plan/properties.hpp"
#include "core/plan/rewrite/conjuncts.hpp"
#include "core/plan/rewrite/estimates.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"
#include "core/plan/time/windows.hpp"

// With a <= x - y <= b and w = b - a, time is cut into buckets of length w. A row with time x is in
// one. A row with time y can match only those in two, and is copied for both. The bucket becomes
// one more key of the join, so that a row meets only those that are near it.

namespace frun {
namespace {

/// A timestamp column plus some microseconds.
struct TimePlus {
  size_t column;
  int64_t shift;
};

std::optional<TimePlus> as_time_plus(const Expr& expr) {
  if (!expr.type.is_timestamp()) return std::nullopt;
  if (expr.kind == ExprKind::Column) return TimePlus{expr.column, 0};
  if (!is_call(expr, "+") && !is_call(expr, "-")) return std::nullopt;
  const auto* shift = std::get_if<int64_t>(&expr.args[1]->value);
  if (!shift || expr.args[1]->type.id != TypeId::ShortInterval || *shift > kMaxWindowLength / 4 ||
      *shift < -kMaxWindowLength / 4 || expr.args[0]->kind != ExprKind::Column ||
      !expr.args[0]->type.is_timestamp()) {
    return std::nullopt;
  }
  return TimePlus{expr.args[0]->column, expr.name == "+" ? *shift : -*shift};
}

/// Bounds on a column of the left input less one of the right.
struct Band {
  std::array<size_t, 2> columns{};
  int64_t least = std::numeric_limits<int64_t>::min();
  int64_t most = std::numeric_limits<int64_t>::max();
};

std::optional<Band> find_band(const JoinNode& join, size_t left_width) {
  std::map<std::array<size_t, 2>, Band> bands;
  for (const ExprPtr& conjunct : join.conjuncts) {
    if (!is_comparison(*conjunct) || conjunct->name == "=" || conjunct->name == "<>") continue;
    std::optional<TimePlus> left = as_time_plus(*conjunct->args[0]);
    std::optional<TimePlus> right = as_time_plus(*conjunct->args[1]);
    if (!left || !right || (left->column < left_width) == (right->column < left_width)) continue;
    const bool mirrored = left->column >= left_width;
    if (mirrored) std::swap(left, right);
    const std::array columns{left->column, right->column - left_width};
    Band& band = bands.try_emplace(columns, Band{columns}).first->second;
    ((conjunct->name[0] == '<') != mirrored ? band.most : band.least) = right->shift - left->shift;
    if (band.least != Band().least && band.most != Band().most && band.least < band.most)
      return band;
  }
  return std::nullopt;
}

/// Whether the join's equalities alone leave a row of one side at most one match.
bool has_unique_key(const Node& node, const JoinNode& join) {
  const size_t left_width = node.inputs[0]->schema.size();
  std::array<std::vector<size_t>, 2> keys;
  for (const std::vector<size_t>& group : equal_columns(join.conjuncts)) {
    for (const size_t column : group) {
      const size_t side = column < left_width ? 0 : 1;
      keys[side].push_back(column - side * left_width);
    }
  }
  return is_unique_on(*node.inputs[0], keys[0]) || is_unique_on(*node.inputs[1], keys[1]);
}

/// Rows of the side that is `copied` must never be padded.
NodePtr with_buckets(const Node& node, JoinNode join, const Band& band, size_t copied) {
  const size_t single = 1 - copied;
  const int64_t width = band.most - band.least;
  // The most by which the single side's time is ahead.
  const int64_t lead = single == 0 ? band.most : -band.least;
  std::array inputs{node.inputs[0], node.inputs[1]};
  const ExprPtr time = column_of(inputs[single]->schema, band.columns[single]);
  inputs[single] = append_columns(inputs[single], {tumble(time, width, lead)});
  const NodePtr copies =
      make_time({TimeNode::Hop{width, 2 * width}, band.columns[copied]}, inputs[copied]);
  std::vector<ExprPtr> exprs = columns_of(inputs[copied]->schema);
  exprs.push_back(later_by(column_of(copies->schema, exprs.size()), lead));
  inputs[copied] = make_project(copies, std::move(exprs));

  const size_t left_bucket = node.inputs[0]->schema.size();
  const Schema both = join_input_schema(*inputs[0], *inputs[1]);
  const auto moved = [&](size_t column) { return column < left_bucket ? column : column + 1; };
  for (size_t& column : join.columns) column = moved(column);
  for (ExprPtr& conjunct : join.conjuncts) conjunct = renumber_columns(conjunct, both, moved);
  join.conjuncts.push_back(
      make_call("=", {column_of(both, left_bucket), column_of(both, both.size() - 1)}));
  return make_join(std::move(join), inputs[0], inputs[1]);
}

}  // namespace

Roots bucket_interval_joins(const Roots& roots) {
  Estimates estimates;
  return rewrite_up(roots, [&](const NodePtr& node, const NodeSet&) {
    const auto* join = std::get_if<JoinNode>(&node->op);
    if (!join || join->kind == JoinKind::Full || node->properties.in_loop) return node;
    const std::optional<Band> band = find_band(*join, node->inputs[0]->schema.size());
    if (!band || has_unique_key(*node, *join)) return node;
    const auto& left = estimates.of(node->inputs[0]);
    const auto& right = estimates.of(node->inputs[1]);
    const bool left_is_smaller = left && right && left->rows < right->rows;
    const bool copies_left =
        join->kind == JoinKind::Right || (join->kind == JoinKind::Inner && left_is_smaller);
    return with_buckets(*node, *join, *band, copies_left ? 0 : 1);
  });
}

}  // namespace frun
