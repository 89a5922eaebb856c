#include "core/runtime/circuit.hpp"

#include <fmt/core.h>

#include "core/operators/delete_guard.hpp"
#include "core/operators/recursion.hpp"
#include "core/runtime/boxed_input.hpp"
#include "core/runtime/lowering.hpp"
#include "core/runtime/sql_errors.hpp"

namespace frun {
namespace {

/// Fewer rows take less time than waking another thread does.
constexpr size_t kMinParallelRows = 512;

}  // namespace

Circuit::Circuit(const Program& program, const Plan& plan, size_t workers, CircuitProfile* profile,
                 Replica replica)
    : program_(program),
      plan_(plan),
      partitions_(workers),
      replica_(replica),
      profile_(profile),
      waterlines_(plan.time),
      pool_(workers) {
  for (size_t table = 0; table < program.tables.size(); ++table) add_table(table);
  for (size_t i = 0; i < plan.nodes.size(); ++i) {
    const Node& node = *plan.nodes[i];
    const size_t stage = node_stages_[&node] = add_node(node, plan.node_ids[i]);
    stages_[stage].node = &node;
    stages_[stage].name = fmt::format("node {}", plan.node_ids[i]);
    if (profile_ != nullptr) profile_->nodes[&node] = stages_[stage].probe.profile;
  }
  std::ranges::sort(gates_, {}, &GateStages::rank);
  for (size_t i = 0; i < plan.tables.size(); ++i) {
    const TablePlan& table = plan.tables[i];
    if (table.is_stored) store_rows({RelationId::Kind::Table, i}, table.append_only);
  }
  for (size_t i = 0; i < plan.views.size(); ++i) {
    const ViewPlan& view = plan.views[i];
    if (view.is_stored) store_rows({RelationId::Kind::View, i}, view.root->properties.append_only);
  }
}

void Circuit::close_table(size_t table) {
  if (table != program_.error_table) close_entrance(stages_[tables_[table].first]);
}

void Circuit::close_entrance(Stage& stage) {
  if (std::exchange(stage.closed, true)) return;
  stage.op->close(0);
  closing_ = true;
}

void Circuit::rule_out_deletes(size_t table) {
  // Other replicas may still send one.
  if (plan_.tables[table].spread == TableSpread::Repartitioned) return;
  if (auto* guard = dynamic_cast<DeleteGuard*>(stages_[tables_[table].last].op.get()))
    guard->stand_down();
}

bool Circuit::has_ruled_out_deletes(size_t table) const {
  const auto* guard = dynamic_cast<const DeleteGuard*>(stages_[tables_[table].last].op.get());
  return guard != nullptr && guard->has_stood_down();
}

void Circuit::stop_clock() {
  if (!std::exchange(clock_stopped_, true)) closing_ = true;
}

void Circuit::set_active_lanes(const std::vector<std::vector<Lane>>& lanes) {
  for (size_t table = 0; table < tables_.size(); ++table) {
    for (LateFilter* filter : tables_[table].late_filters) filter->set_active_lanes(lanes[table]);
  }
}

std::optional<EventTime> Circuit::event_time(size_t table, size_t input) const {
  const std::vector<LateFilter*>& filters = tables_[table].late_filters;
  return filters.empty() ? std::nullopt : std::optional(filters[0]->event_time(input));
}

StepReport Circuit::step(StepInput& input) {
  try {
    Step step{.input = input};
    run_step(step);
    StepReport report = step.report();
    if (program_.error_table && plan_.tables[*program_.error_table].is_read) {
      feed_error_view(*program_.error_table, step.tasks_so_far, report);
    }
    if (profile_ != nullptr) measure_step();
    return report;
  } catch (const MemoryExhausted& error) {
    throw MemoryExhausted(error.what() + describe_largest_stages());
  }
}

void Circuit::run_step(Step& step) {
  if (std::exchange(closing_, false)) propagate_closing();
  ++steps_;
  if (std::exchange(has_admitted_, false)) fill_admitted(step);
  StepInput& input = step.input;
  const Operator::Work reading = input.work();
  run_tasks(reading, [&](size_t piece) {
    const Task task{steps_, step.tasks_so_far + piece, step.log, input};
    const ProfiledTime time(profile_ != nullptr ? &profile_->reading : nullptr);
    if (input.deliver(piece, task)) return;
    input.read(piece, [&](size_t table, DecodedBatch batch) {
      push_table(table, std::move(batch), task);
    });
  });
  step.tasks_so_far += reading.tasks;
  input.end_reading();
  run_phases(phases_, step);
}

void Circuit::feed_error_view(size_t table, size_t tasks_so_far, StepReport& report) {
  BoxedInput input(program_, plan_);
  for (const Reject& reject : report.rejects) {
    if (reject.late_for.empty()) continue;
    input.add(
        {.table = table, .values = {reject.late_for, std::string("Late value"), reject.record}});
  }
  const auto is_open = [&](const TableStages& stages) { return !stages_[stages.first].closed; };
  if (clock_stopped_ && std::ranges::count_if(tables_, is_open) == 1) {
    close_entrance(stages_[tables_[table].first]);
  }
  if (input.work().rows == 0 && !closing_) return;
  Step step{.input = input, .tasks_so_far = tasks_so_far};
  run_step(step);
  StepReport more = step.report();
  std::ranges::move(more.errors, std::back_inserter(report.errors));
  std::ranges::move(more.rejects, std::back_inserter(report.rejects));
}

std::string Circuit::describe_largest_stages() const {
  constexpr size_t kShown = 5;
  std::multimap<size_t, std::string, std::greater<>> by_size;
  for (size_t table = 0; table < tables_.size(); ++table) {
    by_size.emplace(*stages_[tables_[table].last].memory, "table " + program_.tables[table].name);
  }
  for (const Stage& stage :
       std::span(stages_).subspan(tables_.empty() ? 0 : tables_.back().last + 1)) {
    if (*stage.memory == 0) continue;
    by_size.emplace(*stage.memory, stage.node
                                       ? describe_node(program_, plan_, *stage.node)
                                       : "the rows of an output, or of what is materialized");
  }
  size_t rest = resident_bytes();
  for (const auto& [bytes, name] : by_size) rest -= std::min(rest, bytes);
  by_size.emplace(rest, "rows on their way between operators, and queues");
  std::string text;
  for (size_t shown = 0; const auto& [bytes, name] : by_size) {
    if (bytes != 0 && shown++ < kShown)
      text += fmt::format("\n  {}: {}", format_bytes(bytes), name);
  }
  return text + "\n  hint: `feldera-run explain` says what bounds each operator's state";
}

bool Circuit::run_phases(const std::vector<Phase>& phases, Step& step) {
  const size_t tasks_before = step.tasks_so_far;
  std::vector<std::pair<Round, size_t>> tasks;
  for (const Phase& phase : phases) {
    tasks.clear();
    size_t rows = 0;
    for (const Round& round : phase.rounds) {
      if (stages_[round.stage].life != Life::Running) continue;
      const Operator::Work work = stages_[round.stage].op->plan_round(round.number);
      for (size_t index = 0; index < work.tasks; ++index) tasks.emplace_back(round, index);
      rows += work.rows;
    }
    run_tasks({tasks.size(), rows}, [&](size_t number) {
      const auto& [round, index] = tasks[number];
      const Stage& stage = stages_[round.stage];
      const AccountScope scope(stage.memory);
      const ProfiledTime time(stage.probe.profile);
      stage.op->run(round.number, index,
                    {steps_, step.tasks_so_far + number, step.log, step.input});
    });
    step.tasks_so_far += tasks.size();
    for (const Loop* loop : phase.loops) run_loop(*loop, step);
  }
  return step.tasks_so_far != tasks_before;
}

void Circuit::run_loop(const Loop& loop, Step& step) {
  try {
    while (run_phases(loop.phases, step)) {
    }
  } catch (const NoConvergence& error) {
    throw RunError(fmt::format("{}: the recursion \"{}\" does not converge: {}",
                               place_of(loop.span), loop.span.text(), error.what()));
  }
}

void Circuit::add_table(size_t table) {
  TableStages stages{.first = stages_.size()};
  std::vector<size_t> inputs;
  if (std::unique_ptr<LateFilter> filter = lower_lateness(table, lowering())) {
    stages.late_filters.push_back(filter.get());
    inputs.push_back(add_stage(std::move(filter), {}));
    stages_.back().name = "lateness " + program_.tables[table].name;
  }
  if (std::unique_ptr<Operator> departure = lower_departure(table, lowering())) {
    const GateStages gate{.rank = {program_.tables[table].name, 0}, .table = table};
    inputs = {add_gate(gate, std::move(departure), inputs)};
  }
  stages.last = add_stage(lower_table(table, lowering()), std::move(inputs));
  Stage& last = stages_.back();
  last.name = "table " + program_.tables[table].name;
  if (state_holds_rows(program_.tables[table], plan_.tables[table])) last.contents = last.op.get();
  if (profile_ != nullptr) profile_->tables.push_back(last.probe.profile);
  tables_.push_back(std::move(stages));
}

size_t Circuit::add_node(const Node& node, size_t id) {
  std::vector<size_t> inputs;
  if (const auto* scan = std::get_if<ScanNode>(&node.op))
    inputs.push_back(tables_[scan->table].last);
  for (const NodePtr& input : node.inputs) inputs.push_back(node_stages_.at(input.get()));

  const auto* recursion = std::get_if<RecursionNode>(&node.op);
  if (recursion == nullptr) {
    std::vector<Operator*> producers;
    producers.reserve(inputs.size());
    for (const size_t input : inputs) producers.push_back(stages_[input].op.get());
    std::unique_ptr<Operator> op = lower_node(node, producers, lowering());
    if (const auto* move = std::get_if<RepartitionNode>(&node.op);
        move != nullptr && move->from_stage != move->to_stage) {
      return add_gate({.rank = {"", id}}, std::move(op), std::move(inputs));
    }
    const size_t stage = add_stage(std::move(op), std::move(inputs));
    offer_summaries(node, stage);
    if (auto* filter = dynamic_cast<LateFilter*>(stages_[stage].op.get())) {
      if (const auto table = filter->shape().table) tables_[*table].late_filters.push_back(filter);
    }
    if (const auto* feedback = std::get_if<FeedbackNode>(&node.op)) {
      stages_[stage].loop = &loops_[feedback->recursion];
      stages_[stage].loop->feedback_stage = stage;
    }
    return stage;
  }
  // It works inside the loop, but its consumers wait for the loop's end.
  Loop& loop = loops_.at(recursion->id);
  loop.span = recursion->name;
  const size_t stage =
      add_stage(std::make_unique<Recursion>(node, *stages_[loop.feedback_stage].op, partitions_),
                std::move(inputs));
  stages_[stage].loop = nullptr;
  stages_[stage].done_by = loop.ready_by + 1;
  phases_.resize(std::max(phases_.size(), loop.ready_by + 1));
  phases_[loop.ready_by].loops.push_back(&loop);
  return stage;
}

size_t Circuit::add_stage(std::unique_ptr<Operator> op, std::vector<size_t> inputs) {
  Loop* loop = nullptr;
  size_t outer_phase = 0;
  size_t loop_phase = 0;
  Stage stage{std::move(op)};
  if (profile_ != nullptr) stage.probe = profile_->attach(*stage.op);
  for (size_t port = 0; port < inputs.size(); ++port) {
    const Stage& input = stages_[inputs[port]];
    input.op->add_consumer(stage.entrance(), port);
    if (input.loop != nullptr) loop = input.loop;
    size_t& phase = input.loop != nullptr ? loop_phase : outer_phase;
    phase = std::max(phase, input.done_by);
  }
  if (loop != nullptr) loop->ready_by = std::max(loop->ready_by, outer_phase);
  std::vector<Phase>& phases = loop != nullptr ? loop->phases : phases_;
  size_t phase = loop != nullptr ? loop_phase : outer_phase;
  for (size_t round = 0; round < stage.op->rounds(); ++round, ++phase) {
    if (phase == phases.size()) phases.emplace_back();
    phases[phase].rounds.push_back({stages_.size(), round});
  }
  stage.inputs = std::move(inputs);
  stage.loop = loop;
  stage.done_by = phase;
  stages_.push_back(std::move(stage));
  return stages_.size() - 1;
}

void Circuit::watch_replacements(Operator& consumer) {
  for (const Stage& stage : stages_) {
    if (stage.node != nullptr && stage.op->rounds() != 0 && !stage.node->properties.append_only) {
      stage.op->add_consumer(consumer, 0);
    }
  }
}

size_t Circuit::state_bytes() const {
  size_t bytes = 0;
  for (const Stage& stage : stages_) bytes += *stage.memory;
  return bytes;
}

void Circuit::measure_step() {
  ++profile_->steps;
  for (const Stage& stage : stages_) {
    size_t& bytes = stage.probe.profile->state_bytes;
    bytes = std::max<size_t>(bytes, *stage.memory);
  }
}

void Circuit::propagate_closing() {
  for (Stage& stage : stages_) {
    if (stage.is_arrival || (stage.inputs.empty() && stage.node == nullptr)) continue;
    stage.closed = clock_stopped_ || !stage.op->follows_clock();
    for (size_t port = 0; port < stage.inputs.size(); ++port) {
      const Stage& input = stages_[stage.inputs[port]];
      stage.closed = stage.closed && input.closed;
      // Inside a loop, even the last step has more to come after each round.
      if (input.closed && input.loop == nullptr) stage.op->close(port);
    }
  }
}

void Circuit::push_table(size_t table, DecodedBatch batch, const Task& task) {
  if (batch.rows.size == 0) return;
  const TableState state = plan_.tables[table].state;
  if (state != TableState::None || !program_.tables[table].lateness.empty())
    batch.rows.columns.push_back(std::move(batch.records));
  if (state == TableState::Keyed) batch.rows.columns.push_back(std::move(batch.updated_columns));
  stages_[tables_[table].first].entrance().push(0, batch.rows, task);
}

void Circuit::run_tasks(const Operator::Work& work, const WorkerPool::Job& job) {
  if (work.tasks > 1 && work.rows >= kMinParallelRows) return pool_.run(work.tasks, job);
  for (size_t task = 0; task < work.tasks; ++task) job(task);
}

}  // namespace frun
