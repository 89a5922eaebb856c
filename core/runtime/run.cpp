#include "core/runtime/run.hpp"

#include <algorithm>

#include "core/runtime/fault_policy.hpp"
#include "core/runtime/inputs.hpp"
#include "core/runtime/outputs.hpp"
#include "core/runtime/recovery/checkpointer.hpp"
#include "core/runtime/recovery/replay.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

using StepClock = InputQueues::Clock;

int64_t microseconds_since_1970() {
  const auto since = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(since).count();
}

/// For each input, the partitions that waterlines must wait for.
using ActivePartitions = std::vector<std::vector<int32_t>>;

/// Runs steps until the inputs end or the Shutdown is requested.
class StepLoop {
 public:
  /// `state` is null unless state is kept.
  StepLoop(Pipeline& pipeline, const Plan& plan, StoredState* state, FileSystem& files,
           RejectsFile& rejects, Shutdown& shutdown)
      : pipeline_(pipeline),
        state_(state),
        shutdown_(shutdown),
        rejects_(rejects),
        faults_(pipeline, rejects),
        inputs_(pipeline, plan, state, shutdown),
        journal_(make_journal()),
        circuit_(pipeline.program, plan, pipeline.settings.workers),
        outputs_(pipeline, plan, circuit_, {shutdown, files, state, journal_.get()}),
        active_(pipeline.inputs.size(), {0}),
        clock_runs_(plan.time.clock && !pipeline.settings.once) {
    for (const InputConnector& input : pipeline.inputs) {
      can_delete_.push_back(input.format->can_delete());
    }
  }

  /// Returns whether the inputs ended by themselves.
  bool run() {
    const std::stop_callback on_stop(shutdown_.token(), [this] { inputs_.queues().wake(); });
    inputs_.start();
    if (state_ != nullptr && !recover()) return false;
    const bool inputs_ended = run_steps();
    if (checkpointer_) checkpointer_->finish();
    return inputs_ended;
  }

 private:
  std::unique_ptr<Journal> make_journal() {
    if (state_ == nullptr) return nullptr;
    const auto acknowledge = [this](size_t input, const InputPosition& position) {
      pipeline_.inputs[input].source->acknowledge(position);
    };
    return std::make_unique<Journal>(state_->folder(), state_->checkpoint().state_id,
                                     state_->last_step(), state_->progress(), acknowledge,
                                     shutdown_);
  }

  /// False if the run was stopped first.
  bool recover() {
    outputs_.publish(state_->checkpoint().step);  // The headers of new streams.
    if (!state_->is_new()) {
      if (!pipeline_.settings.quiet) {
        inform("going on from the state in " + state_->folder().path().string() +
               "; --fresh starts again from empty");
      }
      BlockSource snapshot = state_->folder().read_snapshot(state_->checkpoint());
      circuit_.restore(snapshot);
      rejects_.resume(state_->checkpoint().rejects);
      if (!replay_journal()) return false;
    }
    for (size_t input = 0; input < pipeline_.inputs.size(); ++input) {
      if (state_->progress()[input].has_records) faults_.pass_start(input);
    }
    outputs_.end_replay();
    checkpointer_.emplace(Checkpointer::Parts{pipeline_, *state_, circuit_, *journal_, outputs_,
                                              rejects_, shutdown_});
    checkpointer_->begin(circuit_.admit_added_views());
    return true;
  }

  bool replay_journal() {
    JournalReader journal(state_->folder(), state_->checkpoint());
    Replay replay(pipeline_, state_->checkpoint(), inputs_, shutdown_);
    while (std::optional<JournalStep> step = journal.next()) {
      ChunkInput chunks;
      if (!replay.load(*step, chunks)) return false;
      circuit_.set_clock(step->clock);
      active_ = std::move(step->active_partitions);
      circuit_.set_active_lanes(active_lanes());
      const StepReport report = compute(chunks);
      rejects_.append(faults_.collect(chunks.outcomes(), report));
      outputs_.publish(step->number);
    }
    return true;
  }

  bool run_steps() {
    const bool ends_with_inputs = pipeline_.settings.once || (pipeline_.inputs.size() == 1 &&
                                                              inputs_.info(0).is_standard_input);
    // Where state is kept, a later run may bring more rows, so nothing closes.
    const bool closes = state_ == nullptr;
    set_clock();
    if (closes && !clock_runs_) circuit_.stop_clock();
    for (std::optional<StepClock::time_point> deadline = StepClock::now();;
         deadline = next_deadline()) {
      std::vector<InputQueues::Share> shares = inputs_.queues().take(deadline, event_times());
      // Read after taking: an input that has ended did so by itself only if this is false.
      const bool stopping = shutdown_.requested();
      if (clock_runs_) set_clock();
      if (!stopping) {
        std::ranges::transform(shares, active_.begin(), &InputQueues::Share::active_partitions);
      } else if (closes) {
        circuit_.interrupt();
      }
      circuit_.set_active_lanes(active_lanes());
      const bool last =
          (stopping || ends_with_inputs) && std::ranges::all_of(shares, &InputQueues::Share::last);
      // Contents of half an input would pass for the answer.
      const bool may_close = closes && (!stopping || !pipeline_.settings.final_contents);
      if (may_close && (last || pipeline_.settings.once)) close_ended_tables(shares);
      if (may_close && last) circuit_.stop_clock();
      step(std::move(shares));
      if (last) return !stopping;
      if (checkpointer_) checkpointer_->after_step();
    }
  }

  void set_clock() {
    clock_ = microseconds_since_1970() + pipeline_.settings.clock_offset.count();
    circuit_.set_clock(clock_);
  }

  std::optional<StepClock::time_point> next_deadline() const {
    const auto snapshot = checkpointer_ ? checkpointer_->deadline() : std::nullopt;
    if (!clock_runs_) return snapshot;
    const StepClock::time_point tick = StepClock::now() + pipeline_.settings.clock_resolution;
    return std::min(tick, snapshot.value_or(tick));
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
  std::vector<std::vector<Lane>> active_lanes() const {
    std::vector<std::vector<Lane>> lanes(pipeline_.program.tables.size());
    for (size_t input = 0; input < active_.size(); ++input) {
      for (const int32_t partition : active_[input]) {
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
      const SourceInfo& info = inputs_.info(input);
      for (QueuedChunk& chunk : shares[input].chunks) {
        chunks.add(input, pipeline_.inputs[input], info.starts_midway, std::move(chunk),
                   journal_ && info.rereads);
      }
    }
    const StepReport report = compute(chunks);
    const std::vector<Reject> rejects = faults_.review(chunks.outcomes(), report);
    uint64_t number = 0;
    if (journal_) {
      number = journal_->append({0, clock_, active_, chunks.take_for_journal()});
      if (!rejects.empty()) journal_->await(number);
    }
    rejects_.append(rejects);
    outputs_.publish(number);
  }

  StepReport compute(ChunkInput& chunks) {
    for (const size_t input : chunks.inputs_of_inserts_only()) {
      if (can_delete_[input]) note_inserts_only(input);
    }
    return circuit_.step(chunks);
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
  const StoredState* state_;
  Shutdown& shutdown_;
  RejectsFile& rejects_;
  FaultPolicy faults_;
  // Each of these has threads that use those before it.
  Inputs inputs_;
  std::unique_ptr<Journal> journal_;
  Circuit circuit_;
  Outputs outputs_;
  std::optional<Checkpointer> checkpointer_;
  /// For each input, as far as is known.
  std::vector<bool> can_delete_;
  /// As they stood before any stop, which makes every input seem to have ended.
  ActivePartitions active_;
  int64_t clock_ = 0;
  /// Under --once, NOW() is the time of the start throughout.
  bool clock_runs_;
};

}  // namespace

RunOutcome run_pipeline(Pipeline& pipeline, const Plan& plan, const std::stop_token& stop,
                        FileSystem& files) {
  set_memory_limit(pipeline.settings.max_memory);
  Shutdown shutdown;
  const std::stop_callback on_stop(stop, [&] { shutdown.request(); });
  const auto state = pipeline.settings.state_folder
                         ? std::make_unique<StoredState>(pipeline, plan, files)
                         : nullptr;
  RejectsFile rejects(files, pipeline.settings.rejects_file, pipeline.secrets);
  RunOutcome outcome;
  try {
    const bool inputs_ended =
        StepLoop(pipeline, state ? state->plan() : plan, state.get(), files, rejects, shutdown)
            .run();
    if (const std::exception_ptr failure = shutdown.failure()) std::rethrow_exception(failure);
    if (!inputs_ended) outcome.end = RunOutcome::End::Stopped;
  } catch (const OutputClosed&) {
    outcome.end = RunOutcome::End::OutputClosed;
  }
  outcome.rejected_records = rejects.count();
  return outcome;
}

}  // namespace frun
