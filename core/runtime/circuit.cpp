#include "core/runtime/circuit.hpp"

#include "core/operators/consolidate.hpp"
#include "core/operators/delete_guard.hpp"
#include "core/operators/final_contents.hpp"
#include "core/runtime/lowering.hpp"

namespace frun {
namespace {

/// Fewer rows take less time than waking another thread does.
constexpr size_t kMinParallelRows = 512;

}  // namespace

Circuit::Circuit(const Program& program, const Plan& plan, size_t workers)
    : program_(program), plan_(plan), partitions_(workers), pool_(workers) {
  for (size_t table = 0; table < program.tables.size(); ++table) {
    add_stage(lower_table(program.tables[table], plan.tables[table], partitions_), {});
  }
  for (const NodePtr& node : plan.nodes) {
    std::vector<size_t> inputs;
    if (const auto* scan = std::get_if<ScanNode>(&node->op)) inputs.push_back(scan->table);
    for (const NodePtr& input : node->inputs) inputs.push_back(node_stages_.at(input.get()));
    node_stages_[node.get()] = add_stage(lower_node(*node, plan, partitions_), std::move(inputs));
  }
}

void Circuit::watch_changes(size_t view, const std::vector<size_t>& key, Operator& consumer) {
  const ViewPlan& planned = plan_.views[view];
  size_t stage = node_stages_.at(planned.root.get());
  if (!planned.keeps_input_order) {
    const auto [entry, is_new] = consolidated_stages_.try_emplace({stage, key});
    if (is_new) {
      entry->second =
          add_stage(std::make_unique<Consolidate>(planned.root->schema, key, partitions_), {stage});
    }
    stage = entry->second;
  }
  stages_[stage].op->add_consumer(consumer, 0);
}

void Circuit::watch_contents(size_t view, Operator& consumer) {
  const ViewPlan& planned = plan_.views[view];
  const View& declared = program_.views[view];
  if (planned.keeps_input_order && planned.root->properties.append_only &&
      declared.order_by.empty()) {
    return watch_changes(view, {}, consumer);
  }
  std::vector<ColumnOrder> order;
  for (const SortKey& key : declared.order_by) {
    order.push_back({key.column, key.descending, key.nulls_first});
  }
  for (const size_t column : planned.key) order.push_back({column});
  const size_t stage =
      add_stage(std::make_unique<FinalContents>(planned.root->schema, declared.schema.size(),
                                                std::move(order), partitions_),
                {node_stages_.at(planned.root.get())});
  stages_[stage].op->add_consumer(consumer, 0);
}

void Circuit::close_table(size_t table) {
  if (std::exchange(stages_[table].closed, true)) return;
  stages_[table].op->close(0);
  closing_ = true;
}

void Circuit::rule_out_deletes(size_t table) {
  if (auto* guard = dynamic_cast<DeleteGuard*>(stages_[table].op.get())) guard->stand_down();
}

StepReport Circuit::step(StepInput& input) {
  if (std::exchange(closing_, false)) propagate_closing();
  StepLog log;
  const Operator::Work reading = input.work();
  run_tasks(reading, [&](size_t piece) {
    const Task task{piece, log, input};
    input.read(piece, [&](size_t table, DecodedBatch batch) {
      push_table(table, std::move(batch), task);
    });
  });
  input.end_reading();

  size_t tasks_so_far = reading.tasks;
  std::vector<std::pair<Round, size_t>> tasks;
  for (const std::vector<Round>& phase : phases_) {
    tasks.clear();
    size_t rows = 0;
    for (const Round& round : phase) {
      const Operator::Work work = round.op->plan_round(round.number);
      for (size_t index = 0; index < work.tasks; ++index) tasks.emplace_back(round, index);
      rows += work.rows;
    }
    run_tasks({tasks.size(), rows}, [&](size_t number) {
      const auto& [round, index] = tasks[number];
      round.op->run(round.number, index, Task{tasks_so_far + number, log, input});
    });
    tasks_so_far += tasks.size();
  }
  return {log.take_errors(), log.take_rejects()};
}

size_t Circuit::add_stage(std::unique_ptr<Operator> op, std::vector<size_t> inputs) {
  size_t phase = 0;
  for (size_t port = 0; port < inputs.size(); ++port) {
    stages_[inputs[port]].op->add_consumer(*op, port);
    phase = std::max(phase, stages_[inputs[port]].done_by);
  }
  for (size_t round = 0; round < op->rounds(); ++round, ++phase) {
    if (phase == phases_.size()) phases_.emplace_back();
    phases_[phase].push_back({op.get(), round});
  }
  stages_.push_back({std::move(op), std::move(inputs), phase});
  return stages_.size() - 1;
}

void Circuit::propagate_closing() {
  for (Stage& stage : std::span(stages_).subspan(program_.tables.size())) {
    stage.closed = true;
    for (size_t port = 0; port < stage.inputs.size(); ++port) {
      if (stages_[stage.inputs[port]].closed) {
        stage.op->close(port);
      } else {
        stage.closed = false;
      }
    }
  }
}

void Circuit::push_table(size_t table, DecodedBatch batch, const Task& task) {
  if (batch.rows.size == 0) return;
  const TableState state = plan_.tables[table].state;
  if (state != TableState::None) batch.rows.columns.push_back(std::move(batch.records));
  if (state == TableState::Keyed) batch.rows.columns.push_back(std::move(batch.updated_columns));
  stages_[table].op->push(0, batch.rows, task);
}

void Circuit::run_tasks(const Operator::Work& work, const WorkerPool::Job& job) {
  if (work.tasks > 1 && work.rows >= kMinParallelRows) return pool_.run(work.tasks, job);
  for (size_t task = 0; task < work.tasks; ++task) job(task);
}

}  // namespace frun
