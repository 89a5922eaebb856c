#pragma once

#include <memory>

#include "core/operators/operator.hpp"
#include "core/plan/plan.hpp"

namespace frun {

/// The columns that a table's inputs supply.
Schema input_schema(const Table& table, const TablePlan& plan);

/// The operator that takes a table's changes.
std::unique_ptr<Operator> lower_table(const Table& table, const TablePlan& plan, size_t partitions);

/// The operator for one node, given those that it reads; a scan reads its table's. A recursion is
/// the circuit's to make, since it closes a loop.
std::unique_ptr<Operator> lower_node(const Node& node, std::span<Operator* const> inputs,
                                     const Plan& plan, size_t partitions);

}  // namespace frun
