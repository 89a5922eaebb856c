#include "core/plan/stored/added_views.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/plan/build.hpp"
#include "core/plan/planning_steps.hpp"
#include "core/plan/rewrite/traverse.hpp"
#include "core/plan/time/time_rules.hpp"

namespace frun {
namespace {

/// The program as added views see it: each stored view is one more table.
class StoredRelations {
 public:
  StoredRelations(const Program& program, const Plan& plan)
      : program_(program), tables_(plan.tables), real_tables_(plan.tables.size()) {
    for (size_t i = 0; i < plan.views.size(); ++i) {
      const ViewPlan& view = plan.views[i];
      if (!view.is_stored || program.views[i].final_column) continue;
      scans_.emplace(program.views[i].root.get(), make_scan(tables_.size(), view.root->schema));
      program_.tables.push_back({.name = program.views[i].name, .schema = view.root->schema});
      tables_.push_back({.append_only = view.root->properties.append_only});
      view_roots_.push_back(view.root);
    }
  }

  /// The optimized roots of the views that `request` wants.
  Roots optimize(const PlanRequest& request) {
    Roots bound;
    for (const View& view : program_.views) bound.push_back(view.root);
    const auto is_computed = [&](const Node& node) { return !scans_.contains(&node); };
    Replacements replaced;
    for (const NodePtr& node : topological_order(bound, is_computed)) {
      replaced[node] =
          is_computed(*node) ? with_inputs(node, replaced.of(node->inputs)) : scans_.at(node.get());
    }
    for (View& view : program_.views) view.root = replaced[view.root];
    return optimize_views(program_, tables_, request);
  }

  /// Why the view with this optimized root cannot be filled, or nothing.
  std::string obstacle(const NodePtr& root) const {
    for (const NodePtr& node : topological_order({root})) {
      if (const auto* drop = time_op<TimeNode::DropLate>(*node)) {
        return fmt::format("the LATENESS of view \"{}\" depends on the order in which rows came",
                           drop->view);
      }
      const auto* scan = std::get_if<ScanNode>(&node->op);
      if (scan == nullptr || scan->table >= real_tables_) continue;
      const Table& table = program_.tables[scan->table];
      const TablePlan& stored = tables_[scan->table];
      if (!stored.is_stored && !state_holds_rows(table, stored)) {
        return fmt::format("the rows of table \"{}\" are not stored", table.name);
      }
      for (const size_t column : scan->columns) {
        if (std::ranges::binary_search(stored.columns, column)) continue;
        return fmt::format("column \"{}\" of table \"{}\" is not stored", table.schema[column].name,
                           table.name);
      }
    }
    return {};
  }

  /// `roots`, over the stored views themselves.
  Roots attach(const Roots& roots) const {
    return rewrite_up(roots, [&](const NodePtr& node, const NodeSet&) {
      const auto* scan = std::get_if<ScanNode>(&node->op);
      if (scan == nullptr || scan->table < real_tables_) return node;
      const NodePtr& view = view_roots_[scan->table - real_tables_];
      return make_project(view, columns_of(view->schema, scan->columns));
    });
  }

 private:
  Program program_;
  std::vector<TablePlan> tables_;
  size_t real_tables_;
  /// By the bound root of a stored view.
  std::unordered_map<const Node*, NodePtr> scans_;
  std::vector<NodePtr> view_roots_;
};

}  // namespace

std::vector<std::string> plan_added_views(const Program& program, Plan& plan) {
  PlanRequest request = plan.request;
  std::vector<size_t> added;
  for (size_t view = 0; view < plan.views.size(); ++view) {
    if (plan.views[view].root) request.wanted_views[view] = false;
    if (request.wanted_views[view]) added.push_back(view);
  }
  if (added.empty()) return {};

  StoredRelations stored(program, plan);
  const Roots optimized = stored.optimize(request);
  const Roots roots = stored.attach(optimized);
  std::vector<std::string> refusals;
  for (size_t i = 0; i < added.size(); ++i) {
    const View& view = program.views[added[i]];
    if (const std::string obstacle = stored.obstacle(optimized[i]); obstacle.empty()) {
      plan.views[added[i]] = plan_view(view, roots[i], request);
    } else if (!plan.optional_views[added[i]]) {
      refusals.push_back(
          fmt::format("view \"{}\" is new, and cannot be filled: {}", view.name, obstacle));
    }
  }
  return refusals;
}

}  // namespace frun
