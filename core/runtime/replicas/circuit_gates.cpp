// The members of Circuit through which rows and waterlines pass between replicas.

#include "core/operators/aggregate.hpp"
#include "core/operators/stateless.hpp"
#include "core/runtime/circuit.hpp"
#include "core/runtime/replicas/gate.hpp"

namespace frun {

size_t Circuit::add_gate(GateStages gate, std::unique_ptr<Operator> departure,
                         std::vector<size_t> inputs) {
  gate.departure = add_stage(std::move(departure), std::move(inputs));
  gate.arrival = add_stage(std::make_unique<Relay>(), {});
  stages_.back().is_arrival = true;
  return gates_.emplace_back(std::move(gate)).arrival;
}

void Circuit::offer_summaries(const Node& node, size_t stage) {
  const auto* move =
      node.inputs.empty() ? nullptr : std::get_if<RepartitionNode>(&node.inputs[0]->op);
  if (move == nullptr || !move->combines) return;
  const auto gate = std::ranges::find(gates_, stages_[stage].inputs[0], &GateStages::arrival);
  dynamic_cast<Repartition&>(*stages_[gate->departure].op)
      .summarize_for(dynamic_cast<Aggregate&>(*stages_[stage].op));
}

std::vector<Gate> Circuit::gates() const {
  std::vector<Gate> gates;
  for (const GateStages& stages : gates_) {
    const Stage& arrival = stages_[stages.arrival];
    const RepartitionNode move =
        stages.table ? RepartitionNode{.to_stage = 1} : std::get<RepartitionNode>(arrival.node->op);
    gates.push_back({move.from_stage, move.to_stage,
                     &dynamic_cast<Repartition&>(*stages_[stages.departure].op),
                     &arrival.entrance(), stages.table});
  }
  return gates;
}

std::vector<LateFilter*> Circuit::shared_late_filters() const {
  std::multimap<std::string_view, LateFilter*> by_table;
  for (size_t table = 0; table < tables_.size(); ++table) {
    if (plan_.tables[table].spread == TableSpread::Global) continue;
    for (LateFilter* filter : tables_[table].late_filters) {
      by_table.emplace(program_.tables[table].name, filter);
    }
  }
  std::vector<LateFilter*> filters;
  filters.reserve(by_table.size());
  for (const auto& [name, filter] : by_table) filters.push_back(filter);
  return filters;
}

std::vector<std::pair<Aggregate*, size_t>> Circuit::later_aggregates() const {
  std::vector<size_t> plan_stages(stages_.size());
  for (size_t i = 0; const Gate& gate : gates()) plan_stages[gates_[i++].arrival] = gate.to_stage;
  std::vector<std::pair<Aggregate*, size_t>> aggregates;
  for (size_t i = 0; i < stages_.size(); ++i) {
    for (const size_t input : stages_[i].inputs)
      plan_stages[i] = std::max(plan_stages[i], plan_stages[input]);
    auto* aggregate = dynamic_cast<Aggregate*>(stages_[i].op.get());
    if (aggregate != nullptr && plan_stages[i] != 0)
      aggregates.emplace_back(aggregate, plan_stages[i]);
  }
  return aggregates;
}

void Circuit::close_gate(size_t gate) { close_entrance(stages_[gates_[gate].arrival]); }

void Circuit::add_bystander(std::string name, std::unique_ptr<Operator> op) {
  add_stage(std::move(op), {});
  stages_.back().name = std::move(name);
}

}  // namespace frun
