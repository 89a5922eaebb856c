#pragma once

#include "core/plan/graph.hpp"
#include "core/plan/plan.hpp"

// The parts of `make_plan` that resuming a stored plan needs too.

namespace frun {

/// The optimized root of each wanted view, in order. No join shares an index yet. Of `tables`, only
/// `append_only` is read.
Roots optimize_views(const Program& program, const std::vector<TablePlan>& tables,
                     const PlanRequest& request);

/// Of a view with this root, and without `keeps_input_order`.
ViewPlan plan_view(const View& view, NodePtr root, const PlanRequest& request);

/// Given the plan's nodes, tables and views, finds its waterlines and what keeps its input's order.
void plan_time_and_order(const Program& program, Plan& plan);

}  // namespace frun
