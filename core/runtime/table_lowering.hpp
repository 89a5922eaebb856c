#pragma once

#include <memory>

#include "core/connector/replica.hpp"
#include "core/operators/time/late_filter.hpp"
#include "core/plan/plan.hpp"

namespace frun {

/// What making an operator needs. All of it must outlive the operator.
struct Lowering {
  const Program& program;
  const Plan& plan;
  Waterlines& waterlines;
  size_t partitions;
  Replica replica;
};

/// The columns that a table's inputs supply.
Schema input_schema(const Table& table, const TablePlan& plan);
/// Where the given columns of a table stand among those.
std::vector<size_t> positions_among(std::span<const size_t> columns, const TablePlan& plan);

/// The operator that a table's rows pass first. Null if it has no LATENESS.
std::unique_ptr<LateFilter> lower_lateness(size_t table, const Lowering& lowering);
/// The one that they pass next. Null unless it is repartitioned.
std::unique_ptr<Operator> lower_departure(size_t table, const Lowering& lowering);
/// The operator that holds a table's state.
std::unique_ptr<Operator> lower_table(size_t table, const Lowering& lowering);

}  // namespace frun
