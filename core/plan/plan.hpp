#pragma once

#include <vector>

#include "core/plan/program.hpp"

namespace frun {

/// What a table stores.
enum class TableState : uint8_t {
  None,          ///< Changes pass through.
  Keyed,         ///< The row of each primary key.
  DeleteCounts,  ///< A count for each row's fingerprint, so that early deletes can wait.
};

struct TablePlan {
  /// Deletes and updates are rejected.
  bool append_only = false;
  TableState state = TableState::None;
  /// The columns that inputs must supply, in ascending order: those that views read, the
  /// primary key, and all of them for DeleteCounts.
  std::vector<size_t> columns;
};

struct ViewPlan {
  /// Null if the view was not asked for.
  NodePtr root;
  /// The view only filters and maps a keyless table, so its changes keep the input's order.
  bool keeps_input_order = false;
  /// The inferred unique key, else the first column.
  std::vector<size_t> key;
};

/// What the engine runs. `tables` and `views` are numbered as in the Program.
struct Plan {
  std::vector<TablePlan> tables;
  std::vector<ViewPlan> views;
  /// Every node under the views' roots, once, each after its inputs.
  std::vector<NodePtr> nodes;
};

struct PlanRequest {
  /// For each table: whether it has connectors, and none of them can delete.
  std::vector<bool> inputs_only_insert;
  /// For each view: whether anything reads its changes.
  std::vector<bool> wanted_views;
  /// Plan from each view's `ordered_root`, for --final.
  bool ordered = false;
  /// For each table, or for none: a guess at how many rows it will hold, or 0. It orders joins.
  std::vector<double> expected_rows;
};

/// Optimizes the wanted views together.
Plan make_plan(const Program& program, const PlanRequest& request);

/// The plan as text, with what bounds each operator's state.
std::string explain_plan(const Program& program, const Plan& plan);

}  // namespace frun
