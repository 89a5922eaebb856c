#include "core/plan/rewrite/estimates.hpp"

#include <algorithm>

#include "core/plan/build.hpp"
#include "core/plan/graph.hpp"
#include "core/plan/rewrite/conjuncts.hpp"
#include "core/plan/rewrite/expressions.hpp"

namespace frun {
namespace {

// The customary guesses, from System R.
constexpr double kEqualShare = 0.1;
constexpr double kRangeShare = 1.0 / 3;
constexpr double kOtherShare = 0.5;
constexpr double kRowsOfGroup = 10;

/// Estimates one node from its inputs.
struct NodeEstimation {
  const Node& node;
  const std::vector<const Estimate*>& inputs;

  const Estimate& input() const { return *inputs[0]; }

  /// The columns after those in `origins` are computed, so may differ in every row.
  Estimate sized(double rows, std::vector<double> origins = {}) const {
    rows = std::max(rows, 1.0);
    origins.resize(node.schema.size(), rows);
    return {rows, std::move(origins)};
  }

  std::optional<Estimate> operator()(const ScanNode& scan) const {
    if (scan.expected_rows == 0) return std::nullopt;
    return sized(scan.expected_rows);
  }

  std::optional<Estimate> operator()(const ValuesNode& values) const {
    return sized(static_cast<double>(values.rows.size()));
  }

  std::optional<Estimate> operator()(const FilterNode& filter) const {
    double rows = input().rows;
    for (const ExprPtr& conjunct : filter.conjuncts) rows *= selectivity(*conjunct);
    return sized(rows, input().origins);
  }

  std::optional<Estimate> operator()(const ProjectNode& project) const {
    std::vector<double> origins;
    for (const ExprPtr& expr : project.exprs) {
      double origin = 1;
      for_each_column(*expr, [&](size_t c) { origin = std::max(origin, input().origins[c]); });
      origins.push_back(origin);
    }
    return sized(input().rows, std::move(origins));
  }

  std::optional<Estimate> operator()(const JoinNode& join) const {
    std::vector<double> origins = inputs[0]->origins;
    origins.insert(origins.end(), inputs[1]->origins.begin(), inputs[1]->origins.end());
    double rows = inputs[0]->rows * inputs[1]->rows;
    KeyOrigins keys;
    for (const JoinKey& key : join.keys) {
      keys.add(inputs[0]->origins[key.left], inputs[1]->origins[key.right]);
    }
    for (const ExprPtr& conjunct : join.conjuncts) {
      const std::vector<size_t> read = columns_read(*conjunct);
      if (as_equality(*conjunct) && read.size() > 1) {
        keys.add(origins[read.front()], origins[read.back()]);
      } else {
        rows *= selectivity(*conjunct);
      }
    }
    rows /= keys.values();
    for (const size_t side : {0, 1}) {
      if (preserves(join.kind, side)) rows = std::max(rows, inputs[side]->rows);
    }
    return sized(rows, pick(origins, join.columns));
  }

  std::optional<Estimate> operator()(const AggregateNode& aggregate) const {
    return sized(aggregate.keys.empty() ? 1 : groups(), pick(input().origins, aggregate.keys));
  }

  std::optional<Estimate> operator()(const UnionNode&) const {
    double rows = 0;
    for (const Estimate* branch : inputs) rows += branch->rows;
    return sized(rows);
  }

  std::optional<Estimate> operator()(const SetNode&) const {
    return sized(input().rows * kOtherShare, input().origins);
  }

  std::optional<Estimate> operator()(const WindowNode&) const { return input_with_more_columns(); }

  std::optional<Estimate> operator()(const TopNNode& top) const {
    if (!top.limit) return input_with_more_columns();
    const double partitions = top.window.partition.empty() ? 1 : groups();
    return sized(std::min(input().rows, partitions * static_cast<double>(*top.limit)),
                 input().origins);
  }

  std::optional<Estimate> operator()(const UnnestNode&) const {
    return sized(input().rows * kRowsOfGroup, input().origins);
  }

  std::optional<Estimate> operator()(const TimeNode&) const {
    return node.inputs.empty() ? sized(1, {}) : input_with_more_columns();
  }

  /// Nothing bounds a recursion.
  std::optional<Estimate> operator()(const auto&) const { return std::nullopt; }

  double groups() const { return input().rows / kRowsOfGroup; }
  Estimate input_with_more_columns() const { return sized(input().rows, input().origins); }
};

}  // namespace

double selectivity(const Expr& condition) {
  if (condition.kind == ExprKind::And || condition.kind == ExprKind::Or) {
    const bool is_and = condition.kind == ExprKind::And;
    double product = 1;
    for (const ExprPtr& arg : condition.args) {
      product *= is_and ? selectivity(*arg) : 1 - selectivity(*arg);
    }
    return is_and ? product : 1 - product;
  }
  if (is_call(condition, "not")) return 1 - selectivity(*condition.args[0]);
  if (is_call(condition, "<>")) return 1 - kEqualShare;
  if (is_call(condition, "in")) {
    return std::min(kOtherShare, kEqualShare * static_cast<double>(condition.args.size() - 1));
  }
  for (const std::string_view name : {"=", "is_not_distinct_from", "is_null", "like", "ilike"}) {
    if (is_call(condition, name)) return kEqualShare;
  }
  return is_comparison(condition) ? kRangeShare : kOtherShare;
}

void KeyOrigins::add(double left, double right) {
  left_ = std::max(left_, left);
  right_ = std::max(right_, right);
}

double KeyOrigins::values() const { return std::min(left_, right_); }

const std::optional<Estimate>& Estimates::of(const NodePtr& node) {
  const NodeTest is_new = [&](const Node& other) { return !known_.contains(&other); };
  for (const NodePtr& next : topological_order({node}, is_new)) {
    if (!is_new(*next)) continue;
    std::vector<const Estimate*> inputs;
    for (const NodePtr& input : next->inputs) {
      if (const auto& estimate = known_.at(input.get())) inputs.push_back(&*estimate);
    }
    known_[next.get()] = inputs.size() == next->inputs.size()
                             ? std::visit(NodeEstimation{*next, inputs}, next->op)
                             : std::nullopt;
    nodes_.push_back(next);
  }
  return known_.at(node.get());
}

}  // namespace frun
