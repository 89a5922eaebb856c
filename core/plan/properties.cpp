#include "core/plan/properties.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "core/plan/build.hpp"
#include "core/plan/time/time_rules.hpp"

namespace frun {
namespace {

using UniqueKey = std::vector<size_t>;
using UniqueKeys = std::vector<UniqueKey>;

// Each join multiplies the keys of its inputs, and adds up their widths.
constexpr size_t kMaxUniqueKeys = 6;
constexpr size_t kComputedColumn = std::numeric_limits<size_t>::max();

/// Sorts the keys, and drops those that include another.
UniqueKeys minimal_keys(UniqueKeys keys) {
  for (UniqueKey& key : keys) key = sorted_set(std::move(key));
  std::ranges::sort(keys, [](const UniqueKey& a, const UniqueKey& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  UniqueKeys minimal;
  for (UniqueKey& key : keys) {
    if (minimal.size() == kMaxUniqueKeys) break;
    const auto is_included = [&](const UniqueKey& k) { return std::ranges::includes(key, k); };
    if (std::ranges::none_of(minimal, is_included)) minimal.push_back(std::move(key));
  }
  return minimal;
}

/// The keys that lie within `columns`, renumbered by their place there.
UniqueKeys keys_within(const UniqueKeys& keys, const std::vector<size_t>& columns) {
  UniqueKeys within;
  for (const UniqueKey& key : keys) {
    UniqueKey renumbered;
    for (const size_t column : key) {
      const auto found = std::ranges::find(columns, column);
      if (found == columns.end()) break;
      renumbered.push_back(static_cast<size_t>(found - columns.begin()));
    }
    if (renumbered.size() == key.size()) within.push_back(std::move(renumbered));
  }
  return within;
}

/// The column of a conjunct `column = constant`.
std::optional<size_t> pinned_column(const Expr& conjunct) {
  if (conjunct.kind != ExprKind::Call || conjunct.name != "=") return std::nullopt;
  for (const size_t i : {0, 1}) {
    if (conjunct.args[i]->kind == ExprKind::Column &&
        conjunct.args[1 - i]->kind == ExprKind::Constant) {
      return conjunct.args[i]->column;
    }
  }
  return std::nullopt;
}

/// The unique keys of a join, over the columns of both inputs.
UniqueKeys joined_keys(const Node& node, const JoinNode& join) {
  const Node& left = *node.inputs[0];
  const Node& right = *node.inputs[1];
  UniqueKeys keys;
  UniqueKeys right_keys = right.properties.unique_keys;
  for (UniqueKey& key : right_keys) {
    for (size_t& column : key) column += left.schema.size();
  }
  const auto never_null = [&](size_t column) {
    const size_t width = left.schema.size();
    return !(column < width ? left.schema[column] : right.schema[column - width]).nullable;
  };
  for (const UniqueKey& left_key : left.properties.unique_keys) {
    for (const UniqueKey& right_key : right_keys) {
      UniqueKey both = left_key;
      both.insert(both.end(), right_key.begin(), right_key.end());
      // Two rows that a full join pads on opposite sides agree if their keys are all NULL.
      if (join.kind != JoinKind::Full || std::ranges::any_of(both, never_null)) {
        keys.push_back(std::move(both));
      }
    }
  }
  for (const size_t side : {0, 1}) {
    if (preserves(join.kind, 1 - side) || !matches_once(node, 1 - side)) continue;
    const UniqueKeys& kept = side == 0 ? left.properties.unique_keys : right_keys;
    keys.insert(keys.end(), kept.begin(), kept.end());
  }
  return keys;
}

/// Adds each key again with an inner join's key columns taken from the left, and from the right.
void add_equivalent_keys(UniqueKeys& keys, const JoinNode& join, size_t left_width) {
  const size_t count = keys.size();
  for (size_t i = 0; i < count; ++i) {
    UniqueKey from_left = keys[i];
    UniqueKey from_right = keys[i];
    for (const JoinKey& key : join.keys) {
      std::ranges::replace(from_left, key.right + left_width, key.left);
      std::ranges::replace(from_right, key.left, key.right + left_width);
    }
    keys.push_back(std::move(from_left));
    keys.push_back(std::move(from_right));
  }
}

/// Infers the properties of one node, whose inputs have theirs.
struct PropertyInference {
  const Node& node;

  const NodeProperties& input() const { return node.inputs[0]->properties; }

  size_t input_width() const { return node.inputs[0]->schema.size(); }

  bool inputs_append_only() const {
    return std::ranges::all_of(node.inputs,
                               [](const NodePtr& input) { return input->properties.append_only; });
  }

  NodeProperties operator()(const ScanNode&) const { return node.properties; }

  NodeProperties operator()(const ValuesNode& values) const {
    const bool single =
        values.rows.empty() || (values.rows.size() == 1 && values.rows[0].weight == 1);
    return {true, single ? UniqueKeys{UniqueKey{}} : UniqueKeys{}};
  }

  NodeProperties operator()(const FilterNode& filter) const {
    NodeProperties properties = input();
    for (const ExprPtr& conjunct : filter.conjuncts) {
      if (const auto column = pinned_column(*conjunct)) {
        for (UniqueKey& key : properties.unique_keys) std::erase(key, *column);
      }
    }
    return properties;
  }

  NodeProperties operator()(const ProjectNode& project) const {
    std::vector<size_t> columns;
    columns.reserve(project.exprs.size());
    for (const ExprPtr& expr : project.exprs) {
      columns.push_back(expr->kind == ExprKind::Column ? expr->column : kComputedColumn);
    }
    return select_properties(input(), columns);
  }

  NodeProperties operator()(const JoinNode& join) const {
    const bool inner = join.kind == JoinKind::Inner;
    UniqueKeys keys = joined_keys(node, join);
    if (inner) add_equivalent_keys(keys, join, node.inputs[0]->schema.size());
    return {inner && inputs_append_only(), keys_within(keys, join.columns)};
  }

  NodeProperties operator()(const JoinIndexNode&) const { return input(); }
  NodeProperties operator()(const RepartitionNode&) const { return input(); }

  NodeProperties operator()(const AggregateNode& aggregate) const {
    UniqueKeys keys = keys_within(input().unique_keys, aggregate.keys);
    keys.push_back(first_columns(aggregate.keys.size()));
    return {input().append_only && !aggregate.keys.empty() && aggregate.calls.empty(),
            std::move(keys)};
  }

  NodeProperties operator()(const UnionNode&) const { return {inputs_append_only()}; }

  NodeProperties operator()(const SetNode& set) const {
    UniqueKeys keys = input().unique_keys;
    if (set.kind != SetKind::IntersectAll && set.kind != SetKind::ExceptAll) {
      keys.push_back(first_columns(node.schema.size()));
    }
    const bool only_grows = set.kind == SetKind::Distinct || set.kind == SetKind::Intersect;
    return {only_grows && inputs_append_only(), std::move(keys)};
  }

  NodeProperties operator()(const WindowNode& window) const {
    UniqueKeys keys = input().unique_keys;
    for (size_t i = 0; i < window.calls.size(); ++i) {
      if (window.calls[i].kind != WindowKind::RowNumber) continue;
      keys.emplace_back(window.window.partition).push_back(input_width() + i);
    }
    return {false, std::move(keys)};
  }

  NodeProperties operator()(const TopNNode& top) const {
    UniqueKeys keys = input().unique_keys;
    if (top.ranking == WindowKind::RowNumber) {
      if (top.limit && *top.limit <= 1) keys.push_back(top.window.partition);
      if (top.with_rank) keys.emplace_back(top.window.partition).push_back(input_width());
    }
    return {false, std::move(keys)};
  }

  NodeProperties operator()(const UnnestNode& unnest) const {
    UniqueKeys keys;
    for (const UniqueKey& key : input().unique_keys) {
      if (unnest.element.size() == 2) keys.emplace_back(key).push_back(input_width());
      if (unnest.with_ordinality) keys.emplace_back(key).push_back(node.schema.size() - 1);
    }
    return {input().append_only, std::move(keys)};
  }

  NodeProperties operator()(const TimeNode& time) const { return time_properties(time, node); }

  NodeProperties operator()(const OuterRowNode&) const { return {false, {UniqueKey{}}}; }

  NodeProperties operator()(const FeedbackNode&) const { return {}; }

  NodeProperties operator()(const RecursionNode& recursion) const {
    return {input().append_only,
            recursion.distinct ? UniqueKeys{first_columns(node.schema.size())} : UniqueKeys{}};
  }
};

}  // namespace

NodeProperties infer_properties(const Node& node) {
  NodeProperties properties = std::visit(PropertyInference{node}, node.op);
  properties.unique_keys = minimal_keys(std::move(properties.unique_keys));
  properties.in_loop = std::holds_alternative<FeedbackNode>(node.op) ||
                       (!std::holds_alternative<RecursionNode>(node.op) &&
                        std::ranges::any_of(node.inputs, [](const NodePtr& input) {
                          return input->properties.in_loop;
                        }));
  std::vector<size_t> queries;
  if (const auto* outer = std::get_if<OuterRowNode>(&node.op)) queries.push_back(outer->query);
  for (const NodePtr& input : node.inputs) {
    std::ranges::copy(input->properties.outer_queries, std::back_inserter(queries));
  }
  properties.outer_queries = sorted_set(std::move(queries));
  return properties;
}

NodeProperties select_properties(const NodeProperties& properties,
                                 const std::vector<size_t>& columns) {
  return {properties.append_only, minimal_keys(keys_within(properties.unique_keys, columns))};
}

bool is_unique_on(const Node& node, std::vector<size_t> columns) {
  std::ranges::sort(columns);
  return std::ranges::any_of(node.properties.unique_keys, [&](const UniqueKey& key) {
    return std::ranges::includes(columns, key);
  });
}

std::optional<std::vector<size_t>> unique_key_within(const Node& node, size_t width) {
  for (const UniqueKey& key : node.properties.unique_keys) {
    if (key.empty() || key.back() < width) return key;
  }
  return std::nullopt;
}

bool matches_once(const Node& join, size_t side) {
  std::vector<size_t> columns;
  for (const JoinKey& key : std::get<JoinNode>(join.op).keys) {
    columns.push_back(side == 0 ? key.left : key.right);
  }
  return is_unique_on(*join.inputs[side], std::move(columns));
}

}  // namespace frun
