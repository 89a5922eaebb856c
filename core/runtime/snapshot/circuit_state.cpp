// The members of Circuit that save and restore its state, and fill the views that were added.

#include <algorithm>

#include "core/operators/exchange.hpp"
#include "core/runtime/boxed_input.hpp"
#include "core/runtime/circuit.hpp"
#include "core/runtime/snapshot/state_blocks.hpp"

namespace frun {
namespace {

/// Owns the time, and for each node that is not idle, its name and whether it waits to be filled.
constexpr std::string_view kCircuitOwner = "circuit";
enum CircuitPart : uint8_t { kClockPart, kNodesPart };

/// Enough for a round to outweigh its barriers.
constexpr size_t kRestoredBytesPerWorker = size_t{2} << 20;

}  // namespace

void Circuit::save(ByteSink& sink) const {
  // Operators drop what only a closed input could have needed.
  for (const TableStages& table : tables_) FRUN_ASSERT(!stages_[table.first].closed);
  FRUN_ASSERT(!clock_stopped_ || !plan_.time.clock);
  StateBlockWriter blocks(sink);
  blocks.write(kCircuitOwner, kClockPart, single_row({waterlines_.now()}));
  for (const Stage& stage : stages_) {
    if (stage.node == nullptr || stage.life == Life::Idle) continue;
    blocks.write(kCircuitOwner, kNodesPart, single_row({stage.name, stage.life == Life::Admitted}));
  }
  for (const Stage& stage : stages_) {
    if (stage.life != Life::Running) continue;
    stage.op->save([&](size_t part, const Batch& rows) { blocks.write(stage.name, part, rows); });
  }
  blocks.finish();
}

void Circuit::restore(ByteSource& source) {
  StagesByName stages;
  for (Stage& stage : stages_) {
    // An outlet that joins takes nothing from an earlier one of its name.
    if (stage.life != Life::Idle) stages.emplace(stage.name, &stage);
    if (stage.node != nullptr) stage.life = Life::Idle;
  }
  StateBlockReader reader(source);
  const size_t run_bytes = kRestoredBytesPerWorker * partitions_;
  for (std::vector<StateBlock> next = reader.read_run(run_bytes); !next.empty();) {
    const std::vector<StateBlock> run = std::exchange(next, {});
    const auto read_next = [&] { next = reader.read_run(run_bytes); };
    if (const auto owner = stages.find(run[0].owner); owner != stages.end()) {
      restore_stage(*owner->second, run, read_next);
      continue;
    }
    // Any other owner was part of a view that has been removed.
    if (run[0].owner == kCircuitOwner) restore_own(run, stages);
    read_next();
  }
  for (const Stage& stage : stages_) {
    if (stage.life == Life::Running) continue;
    has_admitted_ = has_admitted_ || stage.life == Life::Admitted;
    for (const size_t input : stage.inputs) stages_[input].op->remove_consumer(stage.entrance());
  }
}

void Circuit::restore_own(std::span<const StateBlock> blocks, const StagesByName& stages) {
  for (const StateBlock& block : blocks) {
    const std::vector<Value> values = row_at(block.rows(), 0).values;
    if (block.part == kClockPart) {
      waterlines_.set_now(std::get<int64_t>(values[0]));
    } else if (const auto found = stages.find(std::get<std::string>(values[0]));
               found != stages.end()) {
      found->second->life = std::get<bool>(values[1]) ? Life::Admitted : Life::Running;
    }
  }
}

void Circuit::restore_stage(const Stage& stage, std::span<const StateBlock> blocks,
                            absl::FunctionRef<void()> meanwhile) {
  const size_t part = blocks[0].part;
  const std::vector<size_t> keys = stage.op->saved_keys(part);
  Exchange exchange(partitions_);
  StepLog log;
  const BoxedInput no_records(program_, plan_);
  run_tasks({blocks.size(), blocks.size() * kBatchRows}, [&](size_t index) {
    exchange.send(blocks[index].rows(), keys, {0, index, log, no_records});
  });
  run_tasks({partitions_ + 1, exchange.work().rows}, [&](size_t task) {
    if (task == partitions_) return meanwhile();
    const AccountScope scope(stage.memory);
    for (const auto& [order, rows] : exchange.take(task)) stage.op->restore(part, task, rows);
  });
}

bool Circuit::admit_added_views() {
  bool any = false;
  for (Stage& stage : stages_) {
    if (stage.life != Life::Idle) continue;
    stage.life = Life::Admitted;
    any = has_admitted_ = true;
  }
  return any;
}

void Circuit::fill_admitted(Step& step) {
  std::vector<std::pair<const Stage*, size_t>> entrances;
  for (const Stage& stage : stages_) {
    for (size_t port = 0; stage.life == Life::Admitted && port < stage.inputs.size(); ++port) {
      const Stage& input = stages_[stage.inputs[port]];
      input.op->add_consumer(stage.entrance(), port);
      if (input.life == Life::Running) entrances.emplace_back(&stage, port);
    }
  }
  for (Stage& stage : stages_) {
    if (stage.life == Life::Admitted) stage.life = Life::Running;
  }
  // Their order is that of the first task that reads input, and they come before its rows.
  const Task task{steps_, step.tasks_so_far, step.log, step.input};
  for (const auto& entrance : entrances) {
    const Stage& stage = *entrance.first;
    const Operator* contents = stages_[stage.inputs[entrance.second]].contents;
    FRUN_ASSERT(contents != nullptr);
    contents->save([&](size_t, const Batch& rows) { stage.op->push(entrance.second, rows, task); });
  }
}

}  // namespace frun
