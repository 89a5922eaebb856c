#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "core/plan/node.hpp"

// A column's waterline is a value that promises: in each change of a later step, the column is NULL
// or at least that value.

namespace frun {

struct Program;
struct TablePlan;

/// How to compute one waterline.
struct WaterlineTerm {
  enum class Kind : uint8_t {
    Source,  ///< Follows the rows of a column with LATENESS, or is a CarriedWaterline.
    Clock,
    Ended,  ///< Of rows that change only in the first step.
    Map,    ///< `map` of the input.
    Least,
    Greatest,
  };

  Kind kind = Kind::Source;
  DataType type;
  /// Earlier terms.
  std::vector<size_t> inputs;
  ExprPtr map;
};

/// Says which of an operator's stored input rows no later step needs: those whose `column` is
/// before a waterline.
struct Horizon {
  size_t column = 0;
  size_t waterline = 0;
};

/// How a later stage of replicas sees a Source or the Clock: at the least value that it had in any
/// replica when that sent the rows which the stage has just taken.
struct CarriedWaterline {
  /// A place among TimePlan::carried_sources.
  size_t source = 0;
  size_t stage = 0;
  size_t term = 0;
};

/// The waterlines of a plan, and what they let its nodes forget.
struct TimePlan {
  std::vector<WaterlineTerm> terms;
  /// For each table: the Source of each of its LATENESS columns.
  std::vector<std::vector<size_t>> table_sources;
  /// The same as the table's state sees them, which differs if it is repartitioned.
  std::vector<std::vector<size_t>> table_waterlines;
  /// In an order that all replicas, and all runs of a stored plan, agree on.
  std::vector<size_t> carried_sources;
  std::vector<CarriedWaterline> carried;
  /// The term of NOW(), if any node reads it.
  std::optional<size_t> clock;
  /// By node and input. For a DropLate node, the waterline is its Source.
  std::unordered_map<const Node*, std::array<std::optional<Horizon>, 2>> horizons;
  /// For a DropLate node that gets a table's rows as they are read: that table.
  std::unordered_map<const Node*, size_t> lane_tables;
  /// Which rows of some view are late depends on where steps end.
  bool depends_on_steps = false;

  std::optional<Horizon> horizon(const Node& node, size_t input = 0) const {
    const auto found = horizons.find(&node);
    return found == horizons.end() ? std::nullopt : found->second[input];
  }
};

/// `nodes` come after their inputs. Throws DiagnosticError for an `emit_final` column that has no
/// waterline.
TimePlan infer_waterlines(const Program& program, const std::vector<TablePlan>& tables,
                          const std::vector<NodePtr>& nodes);

}  // namespace frun
