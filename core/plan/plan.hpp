#pragma once

#include <vector>

#include "core/plan/program.hpp"
#include "core/plan/time/waterlines.hpp"

namespace frun {

/// What a table stores.
enum class TableState : uint8_t {
  None,          ///< Changes pass through.
  Keyed,         ///< The row of each primary key.
  DeleteCounts,  ///< A count for each row's fingerprint, so that early deletes can wait.
};

/// Which replica holds a table's row.
enum class TableSpread : uint8_t {
  AsRead,         ///< The one that has read it.
  Repartitioned,  ///< The one that owns its primary key, or without one, all its `columns`.
  Global,         ///< Each reads them all.
};

struct TablePlan {
  /// Deletes and updates are rejected.
  bool append_only = false;
  TableState state = TableState::None;
  /// The columns that inputs must supply, in ascending order: those that views read, the
  /// primary key, those with LATENESS, and all of them for DeleteCounts.
  std::vector<size_t> columns;
  bool is_read = false;
  /// LATENESS, its own or a view's, judges its rows by the input and partition that they came from.
  bool has_lanes = false;
  /// Its rows are kept apart from its `state`, which does not hold them all.
  bool is_stored = false;
  TableSpread spread = TableSpread::AsRead;
};

struct ViewPlan {
  /// Null if the view was not asked for.
  NodePtr root;
  /// The view only filters and maps a keyless table, so its changes keep the input's order.
  bool keeps_input_order = false;
  /// The inferred unique key, else the first column.
  std::vector<size_t> key;
  /// Its rows are kept.
  bool is_stored = false;
  /// It comes from a stored plan, so it has had changes already.
  bool is_resumed = false;
};

/// What a plan for several replicas must know of the connectors.
struct SplitRequest {
  /// For each table: each replica reads it whole.
  std::vector<bool> global_tables;
  /// For each view and each of its outputs: the columns of its `index`, which are none without one.
  std::vector<std::vector<std::vector<size_t>>> output_indexes;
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
  /// The run keeps state, so materialized tables and views are stored, for views that are added
  /// later.
  bool keeps_state = false;
  /// HTTP is served. Subscribers may ask for any table or view, so every column is read and every
  /// view but LOCAL ones is planned. What is materialized is stored so that queries can read it.
  bool serves = false;
  /// Replicas share the work. Then `keeps_state` and `serves` are false.
  std::optional<SplitRequest> split;
};

/// What the engine runs. `tables` and `views` are numbered as in the Program.
struct Plan {
  std::vector<TablePlan> tables;
  std::vector<ViewPlan> views;
  /// Every node under the views' roots, once, each after its inputs.
  std::vector<NodePtr> nodes;
  TimePlan time;
  /// For each node: the number by which snapshots know its state.
  std::vector<size_t> node_ids;
  PlanRequest request;
  /// For each view: it is planned only because a subscriber might ask for it.
  std::vector<bool> optional_views;
};

/// Optimizes the wanted views together. Throws DiagnosticError for an `emit_final` that cannot
/// work, and for a view that replicas cannot share.
Plan make_plan(const Program& program, const PlanRequest& request);

/// Whether the `state` of a table holds all its rows, in the columns that are read.
bool state_holds_rows(const Table& table, const TablePlan& plan);

/// A table or a node, in words.
struct Explanation {
  std::string operation;
  /// What it stores, and what bounds that. Empty for nothing.
  std::string state;
};
Explanation explain_table(const Table& table, const TablePlan& plan);
Explanation explain_node(const Program& program, const Plan& plan, const Node& node);

/// A further line for some of a plan's tables and nodes.
struct PlanNotes {
  std::map<size_t, std::string> tables;
  std::map<const Node*, std::string> nodes;
};

/// The plan as text, with what bounds each operator's state.
std::string explain_plan(const Program& program, const Plan& plan, const PlanNotes& notes = {});

/// One line on what a node does, and which view it is of.
std::string describe_node(const Program& program, const Plan& plan, const Node& node);

}  // namespace frun
