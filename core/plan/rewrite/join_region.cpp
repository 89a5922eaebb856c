#include "core/plan/rewrite/join_region.hpp"

#include <algorithm>

#include "core/plan/build.hpp"
#include "core/plan/rewrite/conjuncts.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

/// Ordering takes quadratic time, so a region with this many joins takes in no further query.
constexpr size_t kMaxJoinsAcrossQueries = 32;

bool belongs_to_region(const Node& node, size_t joins_so_far) {
  const auto none_can_fail = [](const std::vector<ExprPtr>& conjuncts) {
    return std::ranges::none_of(conjuncts, &Expr::can_fail);
  };
  if (const auto* join = std::get_if<JoinNode>(&node.op)) {
    return join->kind == JoinKind::Inner && none_can_fail(join->conjuncts);
  }
  if (joins_so_far >= kMaxJoinsAcrossQueries) return false;
  if (const auto* filter = std::get_if<FilterNode>(&node.op)) {
    return none_can_fail(filter->conjuncts);
  }
  return selected_columns(node).has_value();
}

/// Adds a relation, and returns the numbers of its columns.
std::vector<size_t> add_relation(JoinRegion& region, const NodePtr& relation) {
  std::vector<size_t> columns = first_columns(relation->schema.size());
  for (size_t& column : columns) column += region.schema.size();
  region.relations.push_back(relation);
  region.offsets.push_back(region.schema.size());
  region.schema.insert(region.schema.end(), relation->schema.begin(), relation->schema.end());
  return columns;
}

/// Adds a node whose inputs put out the region's columns `read`, and returns those it puts out.
std::vector<size_t> absorb_node(JoinRegion& region, const Node& node, std::vector<size_t> read) {
  const auto add_conjuncts = [&](const std::vector<ExprPtr>& conjuncts) {
    for (const ExprPtr& conjunct : split_conjuncts(conjuncts)) {
      region.conjuncts.push_back(
          renumber_columns(conjunct, region.schema, [&](size_t column) { return read[column]; }));
    }
  };
  if (const auto* join = std::get_if<JoinNode>(&node.op)) {
    add_conjuncts(join->conjuncts);
    return pick(read, join->columns);
  }
  if (const auto* filter = std::get_if<FilterNode>(&node.op)) {
    add_conjuncts(filter->conjuncts);
    return read;
  }
  return pick(read, *selected_columns(node));
}

}  // namespace

size_t JoinRegion::relation_of(size_t column) const {
  return static_cast<size_t>(std::ranges::upper_bound(offsets, column) - offsets.begin()) - 1;
}

std::vector<size_t> JoinRegion::relations_read(const Expr& expr) const {
  std::vector<size_t> read = columns_read(expr);
  for (size_t& column : read) column = relation_of(column);
  return sorted_set(std::move(read));
}

JoinRegion flatten_joins(const NodePtr& root, const NodeSet& shared) {
  struct Visit {
    const Node* node;
    size_t next_input = 0;
    std::vector<size_t> read;
  };
  JoinRegion region;
  std::vector<Visit> path = {{root.get()}};
  size_t joins = 1;
  while (true) {
    Visit& visit = path.back();
    std::vector<size_t> columns;
    if (visit.next_input < visit.node->inputs.size()) {
      const NodePtr& input = visit.node->inputs[visit.next_input++];
      if (!shared.contains(input.get()) && belongs_to_region(*input, joins)) {
        joins += is_any_of<JoinNode>(*input) ? 1 : 0;
        path.push_back({input.get()});
        continue;
      }
      columns = add_relation(region, input);
    } else {
      columns = absorb_node(region, *visit.node, std::move(visit.read));
      path.pop_back();
    }
    if (path.empty()) {
      region.columns = std::move(columns);
      return region;
    }
    path.back().read.insert(path.back().read.end(), columns.begin(), columns.end());
  }
}

}  // namespace frun
