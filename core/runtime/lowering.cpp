#include "core/runtime/lowering.hpp"

#include "core/data/column_list.hpp"
#include "core/operators/aggregate.hpp"
#include "core/operators/iterated_aggregate.hpp"
#include "core/operators/join.hpp"
#include "core/operators/repartition.hpp"
#include "core/operators/set_operation.hpp"
#include "core/operators/stateless.hpp"
#include "core/operators/time/hop.hpp"
#include "core/operators/time/session.hpp"
#include "core/operators/time/timed_operators.hpp"
#include "core/operators/unnest.hpp"
#include "core/operators/windows/first_row.hpp"
#include "core/operators/windows/top_n.hpp"
#include "core/operators/windows/window.hpp"
#include "core/plan/graph.hpp"

namespace frun {
namespace {

/// Whether the order of the node's rows depends on the workers, and on how state was built.
bool is_partitioned(const Node& node, const Plan& plan) {
  return std::ranges::any_of(topological_order(node.inputs), [&](const NodePtr& below) {
    if (const auto* scan = std::get_if<ScanNode>(&below->op)) {
      return plan.tables[scan->table].state == TableState::Keyed;
    }
    return is_any_of<JoinNode, AggregateNode, SetNode, WindowNode, TopNNode, RecursionNode>(*below);
  });
}

struct NodeLowering {
  using Result = std::unique_ptr<Operator>;

  const Node& node;
  std::span<Operator* const> inputs;
  const Plan& plan;
  Waterlines& waterlines;
  size_t partitions;
  Replica replica;

  Expiry expiry(size_t input = 0) const {
    return {waterlines, plan.time.horizon(node, input), partitions};
  }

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
    return std::make_unique<Join>(node, inputs, std::array{expiry(0), expiry(1)}, partitions);
  }
  Result operator()(const JoinIndexNode& /*index*/) const {
    return std::make_unique<JoinIndex>(node, partitions);
  }
  Result operator()(const RepartitionNode& move) const {
    if (move.route != RepartitionNode::Route::FirstOnly) {
      return std::make_unique<Repartition>(
          Repartition::Shape{move.route, move.keys, replica.count, replica.index});
    }
    if (replica.index == 0) return std::make_unique<Relay>();
    return std::make_unique<Discard>();
  }
  Result operator()(const FeedbackNode& /*feedback*/) const { return std::make_unique<Relay>(); }
  Result operator()(const RecursionNode& /*recursion*/) const { FRUN_UNREACHABLE(); }
  Result operator()(const AggregateNode& aggregate) const {
    if (aggregate.iterated) return std::make_unique<IteratedAggregate>(node, partitions);
    return std::make_unique<Aggregate>(*node.inputs[0], aggregate.keys, aggregate.calls,
                                       aggregate.keys.empty(), expiry(), partitions);
  }
  Result operator()(const SetNode& set) const {
    if (set.kind != SetKind::Distinct)
      return std::make_unique<SetOperation>(node, expiry(), partitions);
    static const std::vector<AggregateCall> no_calls;
    return std::make_unique<Aggregate>(*node.inputs[0], first_columns(node.schema.size()), no_calls,
                                       false, expiry(), partitions);
  }
  Result operator()(const WindowNode& /*window*/) const {
    return std::make_unique<Window>(node, expiry(), partitions);
  }
  Result operator()(const TopNNode& /*top*/) const {
    if (FirstRow::runs(node)) return std::make_unique<FirstRow>(node, expiry(), partitions);
    return std::make_unique<TopN>(node, expiry(), partitions);
  }
  Result operator()(const UnnestNode& /*unnest*/) const { return std::make_unique<Unnest>(node); }
  Result operator()(const OuterRowNode& /*row*/) const { FRUN_UNREACHABLE(); }

  Result operator()(const TimeNode& time) const {
    if (time.as<TimeNode::Hop>()) return std::make_unique<HopWindows>(time);
    if (time.as<TimeNode::Clock>()) return std::make_unique<ClockRow>(waterlines);
    if (time.as<TimeNode::Session>())
      return std::make_unique<SessionWindows>(node, expiry(), partitions);
    if (time.as<TimeNode::Final>())
      return std::make_unique<FinalRows>(node, waterlines, expiry(), partitions);
    if (const auto* drop = time.as<TimeNode::DropLate>()) return late_filter(*drop, time.column);
    return std::make_unique<ClockComparison>(node, waterlines, expiry(), partitions);
  }

  Result late_filter(const TimeNode::DropLate& drop, size_t column) const {
    LateFilter::Shape shape{
        drop.view,
        node.schema,
        {{drop.lateness, plan.time.horizon(node).value_or(Horizon()).waterline}}};
    shape.checks[0].lateness.column = column;
    for (size_t i = 0; i < drop.names.size(); ++i) shape.schema[i].name = drop.names[i];
    const auto table = plan.time.lane_tables.find(&node);
    if (table != plan.time.lane_tables.end()) shape.table = table->second;
    shape.unordered = !shape.table && (!node.properties.append_only || is_partitioned(node, plan));
    return std::make_unique<LateFilter>(std::move(shape), waterlines);
  }
};

}  // namespace

std::unique_ptr<Operator> lower_node(const Node& node, std::span<Operator* const> inputs,
                                     const Lowering& lowering) {
  return std::visit(NodeLowering{node, inputs, lowering.plan, lowering.waterlines,
                                 lowering.partitions, lowering.replica},
                    node.op);
}

}  // namespace frun
