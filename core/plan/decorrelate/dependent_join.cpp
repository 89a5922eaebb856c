#include "core/plan/decorrelate/dependent_join.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/plan/build.hpp"
#include "core/plan/decorrelate/detach.hpp"
#include "core/plan/input_columns.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"
#include "core/sql/diagnostic.hpp"

// After Neumann and Kemper, "Unnesting Arbitrary Queries" (2015), but from the leaves up. Each
// dependent node becomes a Chain. A node that treats one row at a time extends its input's chain.
// Any other detaches its inputs, works on them for each value of their keys, and starts a new chain
// that looks up the result. So each node becomes a few.

namespace frun {
namespace decorrelation {
namespace {

/// `op` over a detached input, where its columns come after `keys` others.
template <class Op>
Op after_keys(Op op, size_t keys) {
  for_each_input_column(op, [&](size_t& column) { column += keys; });
  return op;
}

void prepend_keys(std::vector<size_t>& columns, size_t keys) {
  const std::vector<size_t> first = first_columns(keys);
  columns.insert(columns.begin(), first.begin(), first.end());
}

class Decorrelation {
 public:
  Decorrelation(size_t query, const NodePtr& left)
      : query_(query),
        outer_(make_outer_row(query, left->schema, first_columns(left->schema.size()))),
        detacher_(outer_, left) {}

  Chain outer_row() const { return {outer_, first_columns(outer_->schema.size())}; }

  Chain chain_for(const NodePtr& root) {
    const NodeTest is_dependent = [&](const Node& node) { return depends_on(node, query_); };
    // Afterwards, an outer column that a chain mentions is one that it needs.
    const NodePtr pruned = prune_columns_within({root}, is_dependent)[0];
    const NodeSet shared = shared_nodes({pruned}, is_dependent);
    for (const NodePtr& node : topological_order({pruned}, is_dependent)) {
      nodes_[node] = is_dependent(*node) ? add(with_inputs(node, nodes_.of(node->inputs)),
                                               shared.contains(node.get()))
                                         : node;
    }
    return chain_of(nodes_[pruned]);
  }

  /// `kind` is Inner or Left.
  Chain join(JoinKind kind, const Chain& left, const Chain& right,
             const std::vector<ExprPtr>& conjuncts) {
    if (kind == JoinKind::Inner) return inner_join_chains(left, right, conjuncts);
    std::optional<Chain> joined = left_join_chains(left, right, conjuncts);
    return joined ? *joined : *left_join_chains(left, as_lookup(right), conjuncts);
  }

 private:
  /// Makes the chain of a node whose inputs have theirs, and returns what stands for the node.
  NodePtr add(NodePtr node, bool is_shared) {
    if (!depends_on(*node, query_)) return node;
    if (const auto* set = std::get_if<SetNode>(&node->op); set && set->is_domain) {
      // Otherwise a nested subquery would be computed for each combination of all enclosing rows.
      return make_domain(detacher_.all_rows(chain_of(node->inputs[0])));
    }
    Chain chain = std::visit([&](const auto& op) { return convert(*node, op); }, node->op);
    // Each reader builds the stages again.
    if (is_shared && chain.stages().size() > 1) chain = as_lookup(chain);
    chains_.emplace(node.get(), std::move(chain));
    return node;
  }

  Chain chain_of(const NodePtr& node) const {
    if (depends_on(*node, query_)) return chains_.at(node.get());
    const auto* values = std::get_if<ValuesNode>(&node->op);
    const bool is_unit =
        values && node->schema.empty() && values->rows.size() == 1 && values->rows[0].weight == 1;
    return is_unit ? Chain{outer_} : join_outer_row(outer_, JoinKind::Inner, node, {});
  }

  std::vector<Detached> detach_inputs(const Node& node, bool can_fail) {
    std::vector<Chain> chains;
    chains.reserve(node.inputs.size());
    for (const NodePtr& input : node.inputs) chains.push_back(chain_of(input));
    return detacher_.detach(chains, can_fail);
  }

  /// The outer row's share of `rows`, which start with the keys of `keyed`.
  Chain look_up(const Detached& keyed, NodePtr rows, JoinKind kind = JoinKind::Inner) const {
    Chain chain = join_outer_row(outer_, kind, std::move(rows), keyed.conditions);
    chain.outputs.erase(chain.outputs.begin(),
                        chain.outputs.begin() + static_cast<ptrdiff_t>(keyed.keys));
    return chain;
  }

  /// The same rows from a single stage.
  Chain as_lookup(const Chain& chain) {
    const Detached detached = detacher_.detach({chain}, false)[0];
    return look_up(detached, detached.rows);
  }

  Chain convert(const Node&, const OuterRowNode& row) const { return {outer_, row.columns}; }

  Chain convert(const Node& node, const FilterNode& filter) const {
    return filter_chain(chain_of(node.inputs[0]), filter.conjuncts);
  }

  Chain convert(const Node& node, const ProjectNode& project) const {
    return project_chain(chain_of(node.inputs[0]), project.exprs, column_names(node));
  }

  Chain convert(const Node& node, const UnnestNode& unnest) const {
    return unnest_chain(chain_of(node.inputs[0]), unnest);
  }

  Chain convert(const Node& node, const JoinNode& op) {
    FRUN_ASSERT(op.keys.empty());
    Chain chain = op.kind == JoinKind::Full    ? full_join(node, op)
                  : op.kind == JoinKind::Right ? right_join(node, op)
                                               : join(op.kind, chain_of(node.inputs[0]),
                                                      chain_of(node.inputs[1]), op.conjuncts);
    chain.outputs = pick(chain.outputs, op.columns);
    return chain;
  }

  Chain right_join(const Node& node, JoinNode op) {
    const NodePtr& left = node.inputs[0];
    const NodePtr& right = node.inputs[1];
    const Schema swapped = join_input_schema(*right, *left);
    const auto swap = [&](size_t c) { return (c + right->schema.size()) % swapped.size(); };
    for (ExprPtr& conjunct : op.conjuncts) conjunct = renumber_columns(conjunct, swapped, swap);
    Chain chain = join(JoinKind::Left, chain_of(right), chain_of(left), op.conjuncts);
    std::ranges::rotate(chain.outputs, chain.outputs.begin() + std::ssize(right->schema));
    return chain;
  }

  Chain full_join(const Node& node, JoinNode op) {
    const auto sides = detach_inputs(node, std::ranges::any_of(op.conjuncts, &Expr::can_fail));
    const size_t keys = sides[0].keys;
    const size_t right_start = sides[0].rows->schema.size();
    const Schema both = join_input_schema(*sides[0].rows, *sides[1].rows);
    const auto shift = [&](size_t c) { return c + keys < right_start ? c + keys : c + 2 * keys; };
    for (ExprPtr& conjunct : op.conjuncts) conjunct = renumber_columns(conjunct, both, shift);
    const auto of_both_keys = [&](std::string_view function, const Schema& schema, size_t key) {
      return make_call(function, {column_of(schema, key), column_of(schema, right_start + key)});
    };
    for (size_t key = 0; key < keys; ++key) {
      op.conjuncts.push_back(of_both_keys("is_not_distinct_from", both, key));
    }
    const NodePtr joined = make_join(JoinKind::Full, sides[0].rows, sides[1].rows, op.conjuncts);
    std::vector<ExprPtr> exprs;
    exprs.reserve(both.size() - keys);
    for (size_t key = 0; key < keys; ++key) {
      exprs.push_back(of_both_keys("coalesce", joined->schema, key));
    }
    for (size_t column = 0; column < both.size() - 2 * keys; ++column) {
      exprs.push_back(column_of(joined->schema, shift(column)));
    }
    return look_up(sides[0], make_project(joined, std::move(exprs)));
  }

  Chain convert(const Node& node, const AggregateNode& aggregate) {
    const auto can_fail = [](const AggregateCall& call) { return call.function.can_fail; };
    const Detached input = detach_inputs(node, std::ranges::any_of(aggregate.calls, can_fail))[0];
    AggregateNode grouped = after_keys(aggregate, input.keys);
    prepend_keys(grouped.keys, input.keys);
    NodePtr groups = make_aggregate(std::move(grouped), input.rows);
    if (!aggregate.keys.empty()) return look_up(input, std::move(groups));

    // An outer row without a group still gets its one row, as computed from no rows.
    const Chain padded = look_up(input, std::move(groups), JoinKind::Left);
    std::vector<ExprPtr> results = columns_of(pick(padded.tip->schema, padded.outputs));
    for (size_t i = 0; i < results.size(); ++i) {
      const AggregateFunction& function = aggregate.calls[i].function;
      if (function.null_when_empty) continue;
      const ExprPtr empty = make_constant(function.type, function.empty_result());
      results[i] = make_call("coalesce", {results[i], empty});
    }
    return project_chain(padded, results);
  }

  Chain convert(const Node& node, const WindowNode& window) {
    const bool can_fail = std::ranges::any_of(window.calls, &WindowCall::can_fail);
    return by_partition(node, window, can_fail, make_window);
  }

  Chain convert(const Node& node, const TopNNode& top) {
    return by_partition(node, top, false, make_top_n);
  }

  template <class Op>
  Chain by_partition(const Node& node, const Op& op, bool can_fail, NodePtr (*make)(Op, NodePtr)) {
    const Detached input = detach_inputs(node, can_fail)[0];
    Op partitioned = after_keys(op, input.keys);
    prepend_keys(partitioned.window.partition, input.keys);
    return look_up(input, make(std::move(partitioned), input.rows));
  }

  Chain convert(const Node& node, const UnionNode&) { return by_whole_rows(node, make_union); }

  Chain convert(const Node& node, const SetNode& set) {
    return by_whole_rows(node, std::bind_front(make_set, set.kind));
  }

  Chain by_whole_rows(const Node& node, const std::function<NodePtr(std::vector<NodePtr>)>& make) {
    const std::vector<Detached> inputs = detach_inputs(node, false);
    std::vector<NodePtr> rows;
    rows.reserve(inputs.size());
    for (const Detached& input : inputs) rows.push_back(input.rows);
    return look_up(inputs[0], make(std::move(rows)));
  }

  [[noreturn]] static Chain convert(const Node&, const RecursionNode& recursion) {
    throw DiagnosticError(recursion.name,
                          "a recursion that reads a column of an enclosing query is not supported",
                          "compute it for all values of that column, and join with the result");
  }

  /// The other nodes depend on nothing, or are made by the optimizer.
  template <class Other>
  static Chain convert(const Node&, const Other&) {
    FRUN_UNREACHABLE();
  }

  size_t query_;
  NodePtr outer_;
  Detacher detacher_;
  Replacements nodes_;
  std::unordered_map<const Node*, Chain> chains_;
};

}  // namespace
}  // namespace decorrelation

bool depends_on(const Node& node, size_t query) {
  return std::ranges::binary_search(node.properties.outer_queries, query);
}

std::vector<NodePtr> dependent_nodes(const NodePtr& root, size_t query) {
  const NodeTest is_dependent = [&](const Node& node) { return depends_on(node, query); };
  std::vector<NodePtr> nodes = topological_order({root}, is_dependent);
  std::erase_if(nodes, [&](const NodePtr& node) { return !is_dependent(*node); });
  return nodes;
}

NodePtr make_dependent_join(JoinKind kind, size_t query, NodePtr left, NodePtr right,
                            std::vector<ExprPtr> conjuncts) {
  if (!depends_on(*right, query)) {
    return make_join(kind, std::move(left), std::move(right), std::move(conjuncts));
  }
  FRUN_ASSERT(!preserves(kind, 1));
  decorrelation::Decorrelation plan(query, left);
  const auto joined = plan.join(kind, plan.outer_row(), plan.chain_for(right), conjuncts);
  const auto [rows, outputs] =
      decorrelation::Replay{left, first_columns(left->schema.size())}.add_all(joined);
  return select_columns(rows, outputs);
}

}  // namespace frun
