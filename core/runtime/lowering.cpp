#include "core/runtime/lowering.hpp"

#include "core/data/column_list.hpp"
#include "core/operators/aggregate.hpp"
#include "core/operators/delete_guard.hpp"
#include "core/operators/iterated_aggregate.hpp"
#include "core/operators/join.hpp"
#include "core/operators/keyed_table.hpp"
#include "core/operators/set_operation.hpp"
#include "core/operators/stateless.hpp"
#include "core/operators/unnest.hpp"
#include "core/operators/windows/first_row.hpp"
#include "core/operators/windows/top_n.hpp"
#include "core/operators/windows/window.hpp"

namespace frun {
namespace {

std::vector<size_t> positions_among(std::span<const size_t> columns, const TablePlan& plan) {
  std::vector<size_t> positions;
  for (const size_t column : columns) positions.push_back(position_of(column, plan.columns));
  return positions;
}

struct NodeLowering {
  using Result = std::unique_ptr<Operator>;

  const Node& node;
  std::span<Operator* const> inputs;
  const Plan& plan;
  size_t partitions;

  Result operator()(const ScanNode& scan) const {
    return std::make_unique<PickColumns>(positions_among(scan.columns, plan.tables[scan.table]));
  }
  Result operator()(const ValuesNode& /*values*/) const { return std::make_unique<Values>(node); }
  Result operator()(const FilterNode& /*filter*/) const { return std::make_unique<Filter>(node); }
  Result operator()(const ProjectNode& /*project*/) const {
    return std::make_unique<Project>(node);
  }
  Result operator()(const UnionNode& /*all*/) const { return std::make_unique<Relay>(); }
  Result operator()(const JoinNode& /*join*/) const {
    return std::make_unique<Join>(node, inputs, partitions);
  }
  Result operator()(const JoinIndexNode& /*index*/) const {
    return std::make_unique<JoinIndex>(node, partitions);
  }
  Result operator()(const FeedbackNode& /*feedback*/) const { return std::make_unique<Relay>(); }
  Result operator()(const RecursionNode& /*recursion*/) const { FRUN_UNREACHABLE(); }
  Result operator()(const AggregateNode& aggregate) const {
    if (aggregate.iterated) return std::make_unique<IteratedAggregate>(node, partitions);
    return std::make_unique<Aggregate>(*node.inputs[0], aggregate.keys, aggregate.calls,
                                       aggregate.keys.empty(), partitions);
  }
  Result operator()(const SetNode& set) const {
    if (set.kind != SetKind::Distinct) return std::make_unique<SetOperation>(node, partitions);
    static const std::vector<AggregateCall> no_calls;
    return std::make_unique<Aggregate>(*node.inputs[0], first_columns(node.schema.size()), no_calls,
                                       false, partitions);
  }
  Result operator()(const WindowNode& /*window*/) const {
    return std::make_unique<Window>(node, partitions);
  }
  Result operator()(const TopNNode& /*top*/) const {
    if (FirstRow::runs(node)) return std::make_unique<FirstRow>(node, partitions);
    return std::make_unique<TopN>(node, partitions);
  }
  Result operator()(const UnnestNode& /*unnest*/) const { return std::make_unique<Unnest>(node); }
  Result operator()(const OuterRowNode& /*row*/) const { FRUN_UNREACHABLE(); }
};

}  // namespace

Schema input_schema(const Table& table, const TablePlan& plan) {
  return project_schema(table.schema, plan.columns);
}

std::unique_ptr<Operator> lower_table(const Table& table, const TablePlan& plan,
                                      size_t partitions) {
  switch (plan.state) {
    case TableState::None: return std::make_unique<Relay>();
    case TableState::Keyed:
      return std::make_unique<KeyedTable>(input_schema(table, plan),
                                          positions_among(table.primary_key, plan),
                                          plan.append_only, partitions);
    case TableState::DeleteCounts:
      return std::make_unique<DeleteGuard>(input_schema(table, plan), partitions);
  }
  FRUN_UNREACHABLE();
}

std::unique_ptr<Operator> lower_node(const Node& node, std::span<Operator* const> inputs,
                                     const Plan& plan, size_t partitions) {
  return std::visit(NodeLowering{node, inputs, plan, partitions}, node.op);
}

}  // namespace frun
