#include "core/runtime/run.hpp"

#include <algorithm>

#include "core/runtime/fault_policy.hpp"
#include "core/runtime/inputs.hpp"
#include "core/runtime/outputs.hpp"

namespace frun {
namespace {

using StepClock = InputQueues::Clock;

int64_t microseconds_since_1970() {
  const auto since = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(since).count();
}

/// Runs steps until the inputs end or the Shutdown is requested.
class StepLoop {
 public:
  StepLoop(Pipeline& pipeline, const Plan& plan, Shutdown& shutdown, FaultPolicy& faults)
      : pipeline_(pipeline),
        shutdown_(shutdown),
        faults_(faults),
        inputs_(pipeline, plan, shutdown),
        circuit_(pipeline.program, plan, pipeline.settings.workers),
        outputs_(pipeline, plan, circuit_, shutdown),
        can_delete_(pipeline.inputs.size(), true),
        clock_runs_(plan.time.clock && !pipeline.settings.once) {
    for (size_t input = 0; input < pipeline.inputs.size(); ++input) {
      can_delete_[input] = pipeline.inputs[input].format->can_delete();
    }
  }

  /// Returns whether the inputs ended by themselves.
  bool run() {
    const std::stop_callback on_stop(shutdown_.token(), [this] { inputs_.queues().wake(); });
    const bool ends_with_inputs = pipeline_.settings.once || (pipeline_.inputs.size() == 1 &&
                                                              inputs_.info(0).is_standard_input);
    inputs_.start();
    set_clock();
    if (!clock_runs_) circuit_.stop_clock();
    for (std::optional<StepClock::time_point> deadline = StepClock::now();;
         deadline = next_tick()) {
      std::vector<InputQueues::Share> shares = inputs_.queues().take(deadline, event_times());
      // Read after taking: an input that has ended did so by itself only if this is false.
      const bool stopping = shutdown_.requested();
      if (clock_runs_) set_clock();
      if (stopping) {
        circuit_.interrupt();
      } else {
        circuit_.set_active_lanes(active_lanes(shares));
      }
      const bool last = (stopping || ends_with_inputs) &&
                        std::all_of(shares.begin(), shares.end(),
                                    [](const InputQueues::Share& share) { return share.last; });
      // Contents of half an input would pass for the answer.
      const bool may_close = !stopping || !pipeline_.settings.final_contents;
      if (may_close && (last || pipeline_.settings.once)) close_ended_tables(shares);
      if (may_close && last) circuit_.stop_clock();
      step(std::move(shares));
      if (last) return !stopping;
    }
  }

 private:
  void set_clock() {
    circuit_.set_clock(microseconds_since_1970() + pipeline_.settings.clock_offset.count());
  }

  std::optional<StepClock::time_point> next_tick() const {
    if (!clock_runs_) return std::nullopt;
    return StepClock::now() + pipeline_.settings.clock_resolution;
  }

  std::vector<std::optional<EventTime>> event_times() const {
    std::vector<std::optional<EventTime>> times;
    times.reserve(pipeline_.inputs.size());
    for (const InputConnector& input : pipeline_.inputs) {
      times.push_back(circuit_.event_time(input.table, times.size()));
    }
    return times;
  }

  /// For each table.
  std::vector<std::vector<Lane>> active_lanes(const std::vector<InputQueues::Share>& shares) const {
    std::vector<std::vector<Lane>> lanes(pipeline_.program.tables.size());
    for (size_t input = 0; input < shares.size(); ++input) {
      for (const int32_t partition : shares[input].active_partitions) {
        lanes[pipeline_.inputs[input].table].push_back({input, partition});
      }
    }
    return lanes;
  }

  void close_ended_tables(const std::vector<InputQueues::Share>& shares) {
    std::vector<bool> open(pipeline_.program.tables.size());
    for (size_t input = 0; input < shares.size(); ++input) {
      if (!shares[input].last) open[pipeline_.inputs[input].table] = true;
    }
    for (size_t table = 0; table < open.size(); ++table) {
      if (!open[table]) circuit_.close_table(table);
    }
  }

  void step(std::vector<InputQueues::Share> shares) {
    ChunkInput chunks;
    for (size_t input = 0; input < shares.size(); ++input) {
      for (QueuedChunk& chunk : shares[input].chunks) {
        if (can_delete_[input] && chunk.decoder->inserts_only()) note_inserts_only(input);
        chunks.add(input, pipeline_.inputs[input], inputs_.info(input).starts_midway,
                   std::move(chunk));
      }
    }
    const StepReport report = circuit_.step(chunks);
    faults_.review(chunks.outcomes(), report);
    outputs_.publish();
  }

  void note_inserts_only(size_t input) {
    can_delete_[input] = false;
    const size_t table = pipeline_.inputs[input].table;
    for (size_t other = 0; other < can_delete_.size(); ++other) {
      if (can_delete_[other] && pipeline_.inputs[other].table == table) return;
    }
    circuit_.rule_out_deletes(table);
  }

  Pipeline& pipeline_;
  Shutdown& shutdown_;
  FaultPolicy& faults_;
  Inputs inputs_;
  Circuit circuit_;
  Outputs outputs_;
  /// For each input, as far as is known.
  std::vector<bool> can_delete_;
  /// Under --once, NOW() is the time of the start throughout.
  bool clock_runs_;
};

}  // namespace

RunOutcome run_pipeline(Pipeline& pipeline, const Plan& plan, const std::stop_token& stop) {
  set_memory_limit(pipeline.settings.max_memory);
  Shutdown shutdown;
  const std::stop_callback on_stop(stop, [&] { shutdown.request(); });
  FaultPolicy faults(pipeline);
  const bool inputs_ended = StepLoop(pipeline, plan, shutdown, faults).run();
  RunOutcome outcome{inputs_ended ? RunOutcome::End::InputsEnded : RunOutcome::End::Stopped,
                     faults.rejected_records()};
  try {
    if (const std::exception_ptr failure = shutdown.failure()) std::rethrow_exception(failure);
  } catch (const OutputClosed&) {
    outcome.end = RunOutcome::End::OutputClosed;
  }
  return outcome;
}

}  // namespace frun
