#include "core/runtime/run.hpp"

#include <algorithm>

#include "core/plan/replicas/distribute.hpp"
#include "core/plan/stored/stored_plan.hpp"
#include "core/runtime/control/steering.hpp"
#include "core/runtime/fault_policy.hpp"
#include "core/runtime/inputs.hpp"
#include "core/runtime/outputs.hpp"
#include "core/runtime/recovery/checkpointer.hpp"
#include "core/runtime/recovery/owned_files.hpp"
#include "core/runtime/recovery/replay.hpp"
#include "core/runtime/replicas/input_pace.hpp"
#include "core/runtime/run_clock.hpp"
#include "core/runtime/start_sequence.hpp"
#include "core/runtime/step_growth.hpp"
#include "core/runtime/table_inputs.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

using StepClock = InputQueues::Clock;

using Shares = std::vector<InputQueues::Share>;

/// Runs steps until the inputs end or the Shutdown is requested.
class StepLoop {
 public:
  /// `state` is null unless state is kept.
  StepLoop(Pipeline& pipeline, const Plan& plan, StoredState* state, FileSystem& files,
           RejectsFile& rejects, ControlState& control)
      : pipeline_(pipeline),
        state_(state),
        stored_plan_(state != nullptr || stage_count(plan) > 1 ? store_plan(pipeline.program, plan)
                                                               : ""),
        shutdown_(control.shutdown),
        meters_(control.meters),
        has_caught_up_(control.has_caught_up),
        rejects_(rejects),
        faults_(pipeline, rejects),
        inputs_(pipeline, plan, state, shutdown_),
        sequence_(pipeline, inputs_),
        journal_(make_journal()),
        circuit_(pipeline.program, plan, pipeline.settings.workers, control.profile,
                 pipeline.settings.replica),
        tables_(pipeline, circuit_),
        outputs_(
            pipeline, plan, circuit_,
            {shutdown_, files, rejects, state, journal_.get(), meters_.outputs(), is_repeatable()}),
        peers_(stage_count(plan) == 1 ? nullptr
                                      : std::make_unique<Peers>(pipeline, circuit_, stored_plan_,
                                                                state, journal_.get(), shutdown_)),
        steering_(control, circuit_, journal_.get()),
        active_(pipeline.inputs.size(), {0}),
        clock_(pipeline.settings, circuit_, peers_.get()) {
    std::vector<bool> finite(pipeline.inputs.size());
    for (size_t input = 0; input < finite.size(); ++input) {
      finite[input] = pipeline.settings.once || !inputs_.info(input).live;
    }
    meters_.open(inputs_.shared_queues(), std::move(finite));
    if (is_repeatable() && StepGrowth::suits(pipeline, plan)) {
      growth_.emplace(circuit_, inputs_.queues(), pipeline.settings.max_memory);
    }
  }

  /// Returns whether the inputs ended by themselves.
  bool run() {
    const std::stop_callback on_stop(shutdown_.token(), [this] {
      inputs_.queues().wake();
      inputs_.queues().interrupt();
    });
    inputs_.start();
    if (state_ != nullptr && !recover()) return false;
    has_caught_up_ = sequence_.advance();
    steering_.open(inputs_.shared_queues(), state_ != nullptr ? state_->checkpoint().state_id : "");
    try {
      const bool inputs_ended = run_steps();
      checkpointer_ ? checkpointer_->finish() : check_nothing_is_held();
      if (peers_ && state_ == nullptr && !ends_with_inputs() && peers_->waves_under_way() != 0) {
        throw RunError("rows were still on their way between replicas, and no state is kept");
      }
      return inputs_ended;
    } catch (const std::exception& error) {
      steering_.fail_requests(error.what());
      throw;
    }
  }

 private:
  /// How near a step is to the run's end.
  struct Ending {
    /// Its own inputs have no more. Other replicas may.
    bool inputs_ended = false;
    bool last = false;
    bool stopping = false;
  };

  /// Its output must not depend on timing.
  bool is_repeatable() const {
    for (size_t input = 0; input < pipeline_.inputs.size(); ++input) {
      if (!inputs_.info(input).positional) return false;
    }
    return pipeline_.settings.once && pipeline_.settings.replica.is_alone();
  }

  /// At the end of a run without state.
  void check_nothing_is_held() const {
    const std::vector<std::string> paused = outputs_.holding();
    if (paused.empty() || shutdown_.failure()) return;
    throw RunError("connector " + paused.front() +
                   " is still paused, and no state is kept, so the changes that it holds are lost");
  }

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
      if (peers_) peers_->resume();
      rejects_.resume(state_->checkpoint().rejects);
      if (!replay_journal()) return false;
    }
    for (size_t input = 0; input < pipeline_.inputs.size(); ++input) {
      if (state_->progress()[input].has_records) faults_.pass_start(input);
    }
    outputs_.end_replay();
    checkpointer_.emplace(
        Checkpointer::Parts{pipeline_, *state_, circuit_, stored_plan_, *journal_, outputs_,
                            rejects_, shutdown_, [this] { steering_.restate_transaction(); },
                            [this](uint64_t request) { steering_.note_checkpoint(request); },
                            [this] { inputs_.queues().interrupt(); }, peers_.get()});
    checkpointer_->begin(circuit_.admit_added_views());
    return true;
  }

  bool replay_journal() {
    JournalReader journal(state_->folder(), state_->checkpoint());
    Replay replay(pipeline_, state_->checkpoint(), inputs_, shutdown_);
    while (std::optional<JournalStep> step = journal.next()) {
      ChunkInput chunks;
      if (!replay.load(*step, chunks)) return false;
      if (step->ingress) steering_.replay(*step->ingress, chunks);
      if (!step->is_step()) continue;
      circuit_.set_clock(step->clock);
      active_ = std::move(step->active_partitions);
      tables_.set_active(active_);
      outputs_.prepare_replay(step->held_outputs);
      faults_.write_rejects({chunks, compute(chunks, step->ingress.has_value(), step->peers)});
      publish(step->number);
    }
    return true;
  }

  bool ends_with_inputs() const {
    const RunSettings& settings = pipeline_.settings;
    return settings.once ||
           (!settings.http && pipeline_.inputs.size() == 1 && inputs_.info(0).is_standard_input);
  }

  bool run_steps() {
    if (!pipeline_.settings.http) sequence_.skip_those_on_demand();
    if (peers_) {
      peers_->start(ends_with_inputs(), [this] { inputs_.queues().wake(); });
      pace_.emplace(pipeline_, *peers_, inputs_.queues());
      if (has_told_peers_of_end()) pace_->steer();
    }
    if (!has_told_peers_of_end()) clock_.set();
    if (tables_close() && !clock_.runs()) circuit_.stop_clock();
    for (std::optional<StepClock::time_point> deadline = StepClock::now();;
         deadline = next_deadline()) {
      std::optional<Shares> taken = inputs_.queues().take(deadline, tables_.event_times());
      if (taken && growth_) growth_->extend(*taken);
      // Read after taking: an input that has ended did so by itself only if this is false.
      const bool stopping = shutdown_.requested();
      if (stopping) inputs_.queues().give_up_held();
      const Steering::Orders orders = steering_.take_orders(stopping);
      const bool inputs_ended = taken && (stopping || ends_with_inputs()) &&
                                std::ranges::all_of(*taken, &InputQueues::Share::last);
      const bool last = peers_ && !stopping ? taken && peers_->is_finished() : inputs_ended;
      if (has_told_peers_of_end()) {
        active_.assign(active_.size(), {});
      } else if (taken && !stopping) {
        std::ranges::transform(*taken, active_.begin(), &InputQueues::Share::active_partitions);
      }
      const bool is_due = taken || steering_.has_requests() || last_step_ == 0;
      Shares shares = std::move(taken).value_or(Shares(pipeline_.inputs.size()));
      if (checkpointer_) checkpointer_->request(orders.checkpoints);

      if (orders.transaction == TransactionState::Open) {
        step_before_transaction(stopping);
        steering_.hold(orders.transaction_id, shares);
        if (last && stopping) return end_in_transaction(std::move(shares));
      } else if (is_due) {
        step(std::move(shares), {inputs_ended, last, stopping});
        if (last) return !stopping;
      }
      if (!stopping) has_caught_up_ = sequence_.advance();
      steering_.run_visits();
      if (checkpointer_ && !steering_.transaction().is_open()) checkpointer_->after_step();
    }
  }

  /// A transaction may be started before the first step, without which COUNT(*) has no row.
  void step_before_transaction(bool stopping) {
    if (last_step_ != 0 || steering_.transaction().is_open()) return;
    steering_.without_requests(
        [&] { step(Shares(pipeline_.inputs.size()), {.stopping = stopping}); });
  }

  /// They may exit on that, so it reads no more in this run, not even after a restart.
  bool has_told_peers_of_end() const { return peers_ && peers_->inputs_ended(); }

  /// Where state is kept, a later run may bring more rows, so nothing closes.
  bool tables_close() const { return state_ == nullptr; }

  /// Leaves the transaction open for the next run, unless that would lose what it holds.
  bool end_in_transaction(Shares shares) {
    bool survives = state_ != nullptr;
    for (size_t input = 0; input < shares.size(); ++input) {
      if (inputs_.info(input).is_pipe && steering_.transaction().holds_chunks_of(input)) {
        survives = false;
      }
    }
    warn(survives ? "the open transaction stays open for the next run"
                  : "committing the open transaction, whose input would otherwise be lost",
         pipeline_.secrets);
    if (!survives) step(std::move(shares), {true, true, true});
    return false;
  }

  std::optional<StepClock::time_point> next_deadline() {
    if (steering_.transaction().is_open()) return std::nullopt;
    constexpr StepClock::time_point kNever = StepClock::time_point::max();
    StepClock::time_point first = outputs_.deadline().value_or(kNever);
    if (checkpointer_) first = std::min(first, checkpointer_->deadline().value_or(kNever));
    if (peers_) first = std::min(first, peers_->deadline().value_or(kNever));
    first = std::min(first, clock_.deadline().value_or(kNever));
    return first == kNever ? std::nullopt : std::optional(first);
  }

  /// Tells the circuit what is about to end.
  void prepare_end(const Shares& shares, Ending ending) {
    const RunSettings& settings = pipeline_.settings;
    if (!tables_close()) return;
    if (ending.stopping) circuit_.interrupt();
    // Contents of half an input would pass for the answer, here or in other replicas.
    if (ending.stopping && (settings.final_contents || peers_)) return;
    // A request may come for any table, until the end.
    if (ending.inputs_ended || (settings.once && !settings.http)) tables_.close_ended(shares);
    if (ending.inputs_ended && !peers_) circuit_.stop_clock();
  }

  /// What the step has to do with other replicas, if there are any.
  std::optional<PeerTurn> begin_turn(const Shares& shares, Ending ending) {
    if (!peers_) return std::nullopt;
    PeerTurn turn = peers_->take_turn();
    pace_->note(shares, turn);
    turn.inputs_ended = ending.inputs_ended && !ending.stopping;
    return turn;
  }

  void step(Shares shares, Ending ending) {
    const StepClock::time_point start = StepClock::now();
    steering_.begin_step(shares);
    std::optional<PeerTurn> peer_turn = begin_turn(shares, ending);
    clock_.begin_step(peer_turn);
    tables_.set_active(active_);
    prepare_end(shares, ending);
    outputs_.prepare_step(ending.last);
    ChunkInput chunks;
    std::vector<std::function<void()>> on_delivered;
    // A transaction may hold the rows of an input together with those of one that it waited for.
    for (const StartTurn& turn : sequence_.turns()) {
      const size_t input = turn.input;
      const SourceInfo& info = inputs_.info(input);
      for (QueuedChunk& chunk : shares[input].chunks) {
        if (chunk.on_delivered) on_delivered.push_back(std::move(chunk.on_delivered));
        chunks.add(input, pipeline_.inputs[input], info.starts_midway, std::move(chunk),
                   journal_ && info.rereads);
      }
    }
    steering_.add_requests(chunks);
    const FaultPolicy::Step done(chunks,
                                 compute(chunks, pipeline_.settings.http.has_value(), peer_turn));
    faults_.review(done);
    const std::chrono::nanoseconds busy = StepClock::now() - start;
    ++last_step_;
    if (journal_) {
      last_step_ =
          journal_->append({0, clock_.now(), active_, chunks.take_for_journal(),
                            steering_.for_journal(), outputs_.holding(), std::move(peer_turn)});
      if (done.has_faults()) journal_->await(last_step_);
    }
    const uint64_t rejects = faults_.write_rejects(done);
    Meters::Mark mark = meters_.count_step(last_step_, done.outcomes, rejects, busy);
    publish(last_step_);
    for (const std::function<void()>& call : on_delivered) outputs_.when_delivered(call);
    steering_.end_step(std::move(mark), done.outcomes);
    if (pace_) pace_->steer();
  }

  void publish(uint64_t step) {
    if (peers_) peers_->publish(step);
    outputs_.publish(step);
  }

  /// In a run that `takes_requests`, a delete may come at any time.
  StepReport compute(ChunkInput& chunks, bool takes_requests,
                     const std::optional<PeerTurn>& peer_turn) {
    if (!takes_requests) tables_.rule_out_deletes(chunks);
    return peer_turn ? peers_->step(*peer_turn, chunks) : circuit_.step(chunks);
  }

  Pipeline& pipeline_;
  const StoredState* state_;
  /// For checkpoints, and for replicas to compare.
  std::string stored_plan_;
  Shutdown& shutdown_;
  Meters& meters_;
  std::atomic<bool>& has_caught_up_;
  RejectsFile& rejects_;
  FaultPolicy faults_;
  // Each of these has threads that use those before it.
  Inputs inputs_;
  StartSequence sequence_;
  std::unique_ptr<Journal> journal_;
  Circuit circuit_;
  TableInputs tables_;
  Outputs outputs_;
  /// Null unless it exchanges rows with other replicas.
  std::unique_ptr<Peers> peers_;
  std::optional<InputPace> pace_;
  Steering steering_;
  std::optional<Checkpointer> checkpointer_;
  std::optional<StepGrowth> growth_;
  /// As they stood before any stop, which makes every input seem to have ended.
  TableInputs::ActivePartitions active_;
  RunClock clock_;
  /// The number of this run's last step; 0 before its first.
  uint64_t last_step_ = 0;
};

RunOutcome run_to_end(Pipeline& pipeline, const Plan& plan, ControlState& control,
                      FileSystem& files) {
  set_memory_limit(pipeline.settings.max_memory);
  const auto state = pipeline.settings.state_folder
                         ? std::make_unique<StoredState>(pipeline, plan, files)
                         : nullptr;
  if (!state || state->is_new()) check_owned_files(pipeline, files);
  RejectsFile rejects(files, pipeline.settings.rejects_file, pipeline.secrets);
  RunOutcome outcome;
  try {
    const bool inputs_ended =
        StepLoop(pipeline, state ? state->plan() : plan, state.get(), files, rejects, control)
            .run();
    if (const std::exception_ptr failure = control.shutdown.failure())
      std::rethrow_exception(failure);
    if (!inputs_ended) outcome.end = RunOutcome::End::Stopped;
    if (inputs_ended && state && pipeline.repartition) mark_exit(state->folder());
  } catch (const OutputClosed&) {
    outcome.end = RunOutcome::End::OutputClosed;
  }
  outcome.rejected_records = rejects.total();
  return outcome;
}

}  // namespace

RunOutcome run_pipeline(Pipeline& pipeline, const Plan& plan, const std::stop_token& stop,
                        PipelineControl& control, FileSystem& files) {
  ControlState& shared = control.state();
  const std::stop_callback on_stop(stop, [&] { shared.shutdown.request(); });
  try {
    const RunOutcome outcome = run_to_end(pipeline, plan, shared, files);
    shared.finish({});
    return outcome;
  } catch (const std::exception& error) {
    shared.finish(pipeline.secrets.redact(error.what()));
    throw;
  }
}

}  // namespace frun
