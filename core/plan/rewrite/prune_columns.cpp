#include <algorithm>

#include "core/plan/build.hpp"
#include "core/plan/input_columns.hpp"
#include "core/plan/properties.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

/// Column numbers, in ascending order.
using ColumnSet = std::vector<size_t>;

size_t place_in(const ColumnSet& columns, size_t column) {
  return static_cast<size_t>(std::ranges::lower_bound(columns, column) - columns.begin());
}

std::vector<size_t> places_in(const ColumnSet& columns, std::vector<size_t> subset) {
  for (size_t& column : subset) column = place_in(columns, column);
  return subset;
}

std::vector<ExprPtr> exprs_over(const ColumnSet& columns, const Schema& schema,
                                std::vector<ExprPtr> exprs) {
  for (ExprPtr& expr : exprs) {
    expr = renumber_columns(expr, schema, [&](size_t column) { return place_in(columns, column); });
  }
  return exprs;
}

ColumnSet with_columns_of(const std::vector<ExprPtr>& exprs, std::vector<size_t> columns) {
  for (const ExprPtr& expr : exprs) {
    for_each_column(*expr, [&](size_t column) { columns.push_back(column); });
  }
  return sorted_set(std::move(columns));
}

/// A node cut down to what its readers need.
struct Pruning {
  /// Which of the node's columns it still puts out; at least the needed ones.
  ColumnSet kept;
  /// For each input: the columns that are read.
  std::vector<ColumnSet> reads;
  /// Makes the node, over inputs that have exactly those columns.
  std::function<NodePtr(std::vector<NodePtr> inputs)> assemble;
};

Pruning unchanged(const NodePtr& node) {
  return {
      first_columns(node->schema.size()), {}, [node](const std::vector<NodePtr>&) { return node; }};
}

/// The columns of an input of the given width that are `needed` above it, or that `op` reads.
/// Renumbers `op` to read just those.
template <class Op>
ColumnSet narrow_input(Op& op, size_t width, ColumnSet needed = {}) {
  std::erase_if(needed, [&](size_t column) { return column >= width; });
  for_each_input_column(op, [&](size_t& column) { needed.push_back(column); });
  ColumnSet read = sorted_set(std::move(needed));
  for_each_input_column(op, [&](size_t& column) { column = place_in(read, column); });
  return read;
}

struct NodePruning {
  const NodePtr& node;
  const ColumnSet& needed;

  /// Scans, set nodes and recursions put out, and read, all their columns.
  Pruning operator()(const auto&) const {
    const ColumnSet all = first_columns(node->schema.size());
    return {all, std::vector(node->inputs.size(), all), std::bind_front(with_inputs, node)};
  }

  Pruning operator()(const ValuesNode& values) const {
    std::vector<WeightedRow> rows;
    rows.reserve(values.rows.size());
    for (const WeightedRow& row : values.rows)
      rows.push_back({pick(row.values, needed), row.weight});
    return constant(std::move(rows));
  }

  Pruning operator()(const FilterNode& filter) const {
    const ColumnSet read = with_columns_of(filter.conjuncts, needed);
    return {read, {read}, [read, &filter](std::vector<NodePtr> inputs) {
              return make_filter(inputs[0], exprs_over(read, inputs[0]->schema, filter.conjuncts));
            }};
  }

  Pruning operator()(const ProjectNode& project) const {
    std::vector<ExprPtr> exprs = pick(project.exprs, needed);
    const ColumnSet read = with_columns_of(exprs, {});
    return {needed,
            {read},
            [read, exprs, names = pick(column_names(*node), needed)](std::vector<NodePtr> inputs) {
              return make_project(inputs[0], exprs_over(read, inputs[0]->schema, exprs), names);
            }};
  }

  Pruning operator()(JoinNode join) const {
    const size_t left_width = node->inputs[0]->schema.size();
    join.columns = pick(join.columns, needed);
    const auto is_left = [&](size_t column) { return column < left_width; };
    if (join.kind == JoinKind::Left && std::ranges::all_of(join.columns, is_left) &&
        matches_once(*node, 1)) {
      return selection(join.columns);
    }
    std::vector<size_t> columns = join.columns;
    for (const JoinKey& key : join.keys) {
      columns.insert(columns.end(), {key.left, key.right + left_width});
    }
    const ColumnSet read = with_columns_of(join.conjuncts, std::move(columns));
    std::vector<ColumnSet> reads(2);
    for (const size_t column : read) {
      const size_t side = column < left_width ? 0 : 1;
      reads[side].push_back(column - side * left_width);
    }
    join.columns = places_in(read, std::move(join.columns));
    for (JoinKey& key : join.keys) {
      key.left = place_in(reads[0], key.left);
      key.right = place_in(reads[1], key.right);
    }
    return {needed, reads, [read, join](std::vector<NodePtr> inputs) mutable {
              const Schema schema = join_input_schema(*inputs[0], *inputs[1]);
              join.conjuncts = exprs_over(read, schema, std::move(join.conjuncts));
              return make_join(std::move(join), inputs[0], inputs[1]);
            }};
  }

  Pruning operator()(AggregateNode aggregate) const {
    if (aggregate.keys.empty() && needed.empty()) return constant({WeightedRow{}});
    const size_t key_count = aggregate.keys.size();
    const ColumnSet calls = needed_from(key_count);
    aggregate.calls = pick(aggregate.calls, calls);
    const ColumnSet read = narrow_input(aggregate, input_width());
    return {followed_by(first_columns(key_count), calls, key_count),
            {read},
            [aggregate](std::vector<NodePtr> in) { return make_aggregate(aggregate, in[0]); }};
  }

  Pruning operator()(WindowNode window) const {
    const ColumnSet calls = needed_from(input_width());
    if (calls.empty()) return selection(needed);
    window.calls = pick(window.calls, calls);
    const ColumnSet read = narrow_input(window, input_width(), needed);
    return {followed_by(read, calls, input_width()), {read}, [window](std::vector<NodePtr> in) {
              return make_window(window, in[0]);
            }};
  }

  Pruning operator()(TopNNode top) const {
    const ColumnSet rank = needed_from(input_width());
    top.with_rank = !rank.empty();
    const ColumnSet read = narrow_input(top, input_width(), needed);
    return {followed_by(read, rank, input_width()), {read}, [top](std::vector<NodePtr> in) {
              return make_top_n(top, in[0]);
            }};
  }

  Pruning operator()(UnnestNode unnest) const {
    unnest.with_ordinality = !needed_from(input_width() + unnest.element.size()).empty();
    const ColumnSet added = first_columns(unnest.element.size() + (unnest.with_ordinality ? 1 : 0));
    const ColumnSet read = narrow_input(unnest, input_width(), needed);
    return {followed_by(read, added, input_width()), {read}, [unnest](std::vector<NodePtr> in) {
              return make_unnest(unnest, in[0]);
            }};
  }

  Pruning operator()(TimeNode time) const {
    if (node->inputs.empty()) return unchanged(node);
    // A late row is rejected whole.
    const bool whole = time.as<TimeNode::DropLate>() != nullptr;
    const ColumnSet read =
        narrow_input(time, input_width(), whole ? first_columns(input_width()) : needed);
    const ColumnSet added = first_columns(node->schema.size() - input_width());
    return {followed_by(read, added, input_width()), {read}, [time](std::vector<NodePtr> in) {
              return make_time(time, in[0]);
            }};
  }

  Pruning operator()(const UnionNode&) const {
    return {needed, std::vector(node->inputs.size(), needed), make_union};
  }

  size_t input_width() const { return node->inputs[0]->schema.size(); }

  /// The needed columns from `first` on, numbered from there.
  ColumnSet needed_from(size_t first) const {
    ColumnSet columns;
    for (const size_t column : needed) {
      if (column >= first) columns.push_back(column - first);
    }
    return columns;
  }

  static ColumnSet followed_by(ColumnSet columns, const ColumnSet& more, size_t first) {
    for (const size_t column : more) columns.push_back(first + column);
    return columns;
  }

  /// Drops the node, since the needed columns are these of its first input, row for row.
  Pruning selection(const std::vector<size_t>& columns) const {
    const ColumnSet read = sorted_set(columns);
    return {needed, {read}, [places = places_in(read, columns)](std::vector<NodePtr> in) {
              return select_columns(in[0], places);
            }};
  }

  Pruning constant(std::vector<WeightedRow> rows) const {
    NodePtr values = make_values(pick(node->schema, needed), std::move(rows));
    return {needed, {}, std::bind_front(with_inputs, std::move(values))};
  }
};

/// Decides for each node, readers first. A node that nothing reads any more is left out.
std::unordered_map<const Node*, Pruning> plan_prunings(const Roots& roots,
                                                       std::vector<NodePtr> order,
                                                       const NodeTest& part) {
  std::unordered_map<const Node*, std::vector<size_t>> needed;
  for (const NodePtr& root : roots) needed[root.get()] = first_columns(root->schema.size());
  std::unordered_map<const Node*, Pruning> prunings;
  std::ranges::reverse(order);
  for (const NodePtr& node : order) {
    const auto found = needed.find(node.get());
    if (found == needed.end()) continue;
    const ColumnSet columns = sorted_set(std::move(found->second));
    Pruning pruning =
        !part || part(*node) ? std::visit(NodePruning{node, columns}, node->op) : unchanged(node);
    for (size_t i = 0; i < pruning.reads.size(); ++i) {
      std::vector<size_t>& of_input = needed[node->inputs[i].get()];
      of_input.insert(of_input.end(), pruning.reads[i].begin(), pruning.reads[i].end());
    }
    prunings.emplace(node.get(), std::move(pruning));
  }
  return prunings;
}

}  // namespace

Roots prune_columns(const Roots& roots) { return prune_columns_within(roots, {}); }

Roots prune_columns_within(const Roots& roots, const NodeTest& part) {
  const std::vector<NodePtr> order = topological_order(roots, part);
  const std::unordered_map<const Node*, Pruning> prunings = plan_prunings(roots, order, part);
  std::unordered_map<const Node*, NodePtr> pruned;
  for (const NodePtr& node : order) {
    const auto found = prunings.find(node.get());
    if (found == prunings.end()) continue;
    const Pruning& pruning = found->second;
    std::vector<NodePtr> inputs;
    for (size_t i = 0; i < pruning.reads.size(); ++i) {
      const Node* input = node->inputs[i].get();
      inputs.push_back(
          select_columns(pruned.at(input), places_in(prunings.at(input).kept, pruning.reads[i])));
    }
    pruned.emplace(node.get(), pruning.assemble(std::move(inputs)));
  }

  Roots result;
  for (const NodePtr& root : roots) result.push_back(pruned.at(root.get()));
  return result;
}

}  // namespace frun
