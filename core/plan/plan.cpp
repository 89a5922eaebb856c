#include "core/plan/plan.hpp"

#include <algorithm>

#include "core/plan/build.hpp"
#include "core/plan/planning_steps.hpp"
#include "core/plan/properties.hpp"
#include "core/plan/replicas/distribute.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"
#include "core/plan/time/time_rules.hpp"

namespace frun {
namespace {

constexpr Roots (*kPasses[])(const Roots&) = {
    merge_projections,
    simplify_outer_joins,
    push_filters,
    read_clock,
    slice_windows,
    bucket_interval_joins,
    extract_join_keys,
    drop_needless_distinct,
    // Before pruning, so that views share a join even if they select different columns of it.
    share_subplans,
    prune_columns,
    fold_selections,
    merge_projections,
    merge_duplicates,
    // After pruning, so that a call that nothing reads gets no branch.
    expand_distinct_calls,
    prune_columns,
    fold_selections,
    merge_projections,
    fold_selections,
    share_subplans,
    // Last, since the others do not know of iterations.
    iterate_recursions,
};

/// Gives each scan its table's properties, from which those of all other nodes follow.
Roots describe_scans(const Roots& roots, const Program& program,
                     const std::vector<TablePlan>& tables, std::vector<double> expected_rows) {
  expected_rows.resize(tables.size());
  return rewrite_up(roots, [&](const NodePtr& node, const NodeSet&) {
    const auto* scan = std::get_if<ScanNode>(&node->op);
    if (!scan) return node;
    const Table& table = program.tables[scan->table];
    NodeProperties properties{tables[scan->table].append_only};
    if (!table.primary_key.empty()) properties.unique_keys = {table.primary_key};
    return narrow_scan(
        *make_scan(scan->table, table.schema, std::move(properties), expected_rows[scan->table]),
        scan->columns);
  });
}

bool holds_state(const Node& node) {
  if (is_any_of<TimeNode>(node))
    return !time_op<TimeNode::Hop>(node) && !time_op<TimeNode::DropLate>(node);
  return is_any_of<JoinNode, AggregateNode, SetNode, WindowNode, TopNNode, RecursionNode>(node);
}

/// Decides what each table stores, and which of its columns are read.
void plan_tables(const Program& program, bool views_hold_state, Plan& plan) {
  NodeSet feeds_state;
  for (const ViewPlan& view : plan.views) {
    if (view.is_stored) feeds_state.insert(view.root.get());
  }
  for (size_t i = plan.nodes.size(); i-- > 0;) {
    const Node& node = *plan.nodes[i];
    const bool stored = views_hold_state || holds_state(node) || feeds_state.contains(&node);
    if (stored) {
      for (const NodePtr& input : node.inputs) feeds_state.insert(input.get());
    }
    const auto* scan = std::get_if<ScanNode>(&node.op);
    if (!scan) continue;
    TablePlan& table = plan.tables[scan->table];
    table.is_read = true;
    table.columns.insert(table.columns.end(), scan->columns.begin(), scan->columns.end());
    if (stored && !table.append_only && program.tables[scan->table].check_deletes) {
      table.state = TableState::DeleteCounts;
    }
  }
  for (size_t i = 0; i < plan.tables.size(); ++i) {
    const std::vector<size_t>& key = program.tables[i].primary_key;
    TablePlan& table = plan.tables[i];
    if (!key.empty()) table.state = TableState::Keyed;
    const bool serves = plan.request.serves;
    const bool whole = (plan.request.keeps_state || serves) && program.tables[i].materialized;
    table.is_stored = whole && !state_holds_rows(program.tables[i], table);
    if (whole && key.empty() && !table.append_only && program.tables[i].check_deletes) {
      table.state = TableState::DeleteCounts;
    }
    table.columns.insert(table.columns.end(), key.begin(), key.end());
    for (const Lateness& lateness : program.tables[i].lateness)
      table.columns.push_back(lateness.column);
    table.has_lanes = !program.tables[i].lateness.empty();
    table.columns = whole || serves || table.state == TableState::DeleteCounts
                        ? first_columns(program.tables[i].schema.size())
                        : sorted_set(std::move(table.columns));
  }
}

/// The nodes that only filter, map and unnest a keyless table.
NodeSet nodes_in_input_order(const Program& program, const std::vector<NodePtr>& nodes) {
  NodeSet ordered;
  for (const NodePtr& node : nodes) {
    const auto* scan = std::get_if<ScanNode>(&node->op);
    const bool maps =
        is_any_of<FilterNode, ProjectNode, UnnestNode, TimeNode>(*node) && !holds_state(*node);
    if (scan ? program.tables[scan->table].primary_key.empty()
             : maps && ordered.contains(node->inputs[0].get())) {
      ordered.insert(node.get());
    }
  }
  return ordered;
}

/// Finds the views whose LATENESS can tell which input and partition each row came from.
void plan_lanes(const NodeSet& in_input_order, Plan& plan) {
  for (const NodePtr& node : plan.nodes) {
    if (!time_op<TimeNode::DropLate>(*node)) continue;
    const Node* source = node->inputs[0].get();
    while (!source->inputs.empty() && !time_op<TimeNode::DropLate>(*source))
      source = source->inputs[0].get();
    const auto* scan = std::get_if<ScanNode>(&source->op);
    if (scan && in_input_order.contains(node.get()) &&
        plan.tables[scan->table].state == TableState::None &&
        plan.tables[scan->table].spread != TableSpread::Repartitioned) {
      plan.time.lane_tables.emplace(node.get(), scan->table);
      plan.tables[scan->table].has_lanes = true;
    } else {
      plan.time.depends_on_steps = true;
    }
  }
}

/// The changes of a row must meet on one replica, unless all views only pass them on.
void spread_tables(const Program& program, const Roots& roots, Plan& plan) {
  const NodeSet in_input_order = nodes_in_input_order(program, topological_order(roots));
  Roots consolidated = roots;
  std::erase_if(consolidated, [&](const NodePtr& root) {
    return !plan.request.ordered && in_input_order.contains(root.get());
  });
  std::vector<bool> is_summed(plan.tables.size());
  for (const NodePtr& node : topological_order(consolidated)) {
    if (const auto* scan = std::get_if<ScanNode>(&node->op)) is_summed[scan->table] = true;
  }
  for (size_t i = 0; i < plan.tables.size(); ++i) {
    TablePlan& table = plan.tables[i];
    if (plan.request.split->global_tables[i]) {
      table.spread = TableSpread::Global;
    } else if (!program.tables[i].primary_key.empty() || (is_summed[i] && !table.append_only)) {
      table.spread = TableSpread::Repartitioned;
    }
  }
}

/// With --final, all rows are final.
NodePtr output_of(const View& view, bool ordered) {
  if (ordered) return view.ordered_root;
  if (!view.final_column) return view.root;
  return make_time({TimeNode::Final{view.name, view.final_span}, *view.final_column}, view.root);
}

/// Under --final or `emit_final`, a view's root does not put out what other views read. Queries
/// read what `emit_final` has put out.
bool is_kept_whole(const View& view, const PlanRequest& request) {
  return view.materialized && !request.ordered &&
         (request.serves || (request.keeps_state && !view.final_column));
}

}  // namespace

bool state_holds_rows(const Table& table, const TablePlan& plan) {
  // Keys that LATENESS has passed are forgotten.
  const auto is_of_key = [&](const Lateness& lateness) {
    return std::ranges::count(table.primary_key, lateness.column) != 0;
  };
  return plan.state == TableState::Keyed && std::ranges::none_of(table.lateness, is_of_key);
}

Roots optimize_views(const Program& program, const std::vector<TablePlan>& tables,
                     const PlanRequest& request) {
  Roots roots;
  for (size_t i = 0; i < program.views.size(); ++i) {
    const View& view = program.views[i];
    if (request.wanted_views[i]) roots.push_back(output_of(view, request.ordered));
  }
  roots = describe_scans(roots, program, tables, request.expected_rows);
  for (const auto pass : kPasses) roots = pass(roots);
  return roots;
}

ViewPlan plan_view(const View& view, NodePtr root, const PlanRequest& request) {
  std::vector<size_t> key =
      unique_key_within(*root, view.schema.size()).value_or(std::vector<size_t>{0});
  return {
      .root = std::move(root), .key = std::move(key), .is_stored = is_kept_whole(view, request)};
}

void plan_time_and_order(const Program& program, Plan& plan) {
  plan.time = infer_waterlines(program, plan.tables, plan.nodes);
  const NodeSet in_input_order = nodes_in_input_order(program, plan.nodes);
  plan_lanes(in_input_order, plan);
  for (ViewPlan& view : plan.views)
    view.keeps_input_order = in_input_order.contains(view.root.get());
}

Plan make_plan(const Program& program, const PlanRequest& request) {
  Plan plan{.request = request};
  for (size_t i = 0; i < program.tables.size(); ++i) {
    const Table& table = program.tables[i];
    const bool only_inserts = table.primary_key.empty() && request.inputs_only_insert[i];
    plan.tables.push_back({.append_only = table.append_only.value_or(only_inserts)});
  }
  std::vector<bool>& wanted = plan.request.wanted_views;
  for (size_t i = 0; i < program.views.size(); ++i) {
    const View& view = program.views[i];
    const bool needed = wanted[i] || (is_kept_whole(view, request) && !view.final_column);
    wanted[i] = needed || (request.serves && !request.ordered && !view.local);
    plan.optional_views.push_back(wanted[i] && !needed);
  }

  Roots roots = optimize_views(program, plan.tables, plan.request);
  if (request.split) {
    spread_tables(program, roots, plan);
    roots = distribute(program, plan, roots);
  }
  // A shared index would keep rows that a join can forget.
  const TimePlan unshared = infer_waterlines(program, plan.tables, topological_order(roots));
  roots = share_join_inputs(roots,
                            [&](const Node& node) { return !unshared.horizons.contains(&node); });
  plan.nodes = topological_order(roots);
  plan.node_ids = first_columns(plan.nodes.size());
  plan.views.resize(program.views.size());
  auto next_root = roots.begin();
  for (size_t i = 0; i < program.views.size(); ++i) {
    if (wanted[i]) plan.views[i] = plan_view(program.views[i], *next_root++, request);
  }
  plan_tables(program, request.ordered, plan);
  plan_time_and_order(program, plan);
  if (request.split) refuse_lateness_by_steps(program, plan);
  return plan;
}

}  // namespace frun
