#include "core/runtime/recovery/checkpointer.hpp"

#include <algorithm>

#include "core/runtime/recovery/connector_changes.hpp"
#include "core/runtime/replicas/peers.hpp"
#include "core/runtime/snapshot/frozen_state.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

/// A journal may grow to this size, or to the snapshot's, before a snapshot replaces it.
constexpr uint64_t kLeastJournalLimit = uint64_t{128} << 20;

}  // namespace

/// A snapshot that has been started.
struct Checkpointer::Draft {
  Checkpoint checkpoint;
  /// The last request that it meets.
  uint64_t request;
  /// For each output, and then for the peers, if there are any.
  std::vector<std::future<std::string>> marks;
  BlockSink snapshot;
  /// Null once all is in `snapshot`.
  std::unique_ptr<FrozenState> frozen;
  /// Frees what the published snapshot makes needless.
  std::function<void()> purge = [] {};
};

Checkpointer::Checkpointer(Parts parts)
    : parts_(std::move(parts)),
      generation_(parts_.state.last_generation()),
      snapshot_step_(parts_.state.checkpoint().step),
      published_generation_(parts_.state.checkpoint().generation),
      snapshot_bytes_(parts_.state.checkpoint().snapshot_bytes) {}

void Checkpointer::begin(bool views_were_added) {
  if (parts_.state.is_new() || views_were_added || outputs_have_changed()) {
    take(Occasion::NewProgram);
    wait();
  } else if (parts_.journal.last_step() != snapshot_step_) {
    // Or a process that keeps being killed would replay more each time.
    take(Occasion::Routine);
  } else {
    parts_.journal.begin_generation(++generation_);
    due_ = Clock::now() + parts_.pipeline.settings.snapshot_interval;
  }
}

std::optional<Checkpointer::Clock::time_point> Checkpointer::deadline() const {
  if (writing_ || parts_.journal.last_step() == snapshot_step_) return std::nullopt;
  return due_;
}

void Checkpointer::after_step() {
  if (writing_ || parts_.shutdown.requested()) return;
  const bool journal_is_long =
      parts_.journal.bytes() > std::max(kLeastJournalLimit, snapshot_bytes_.load());
  const bool is_time = parts_.journal.last_step() != snapshot_step_ && Clock::now() >= due_;
  if (journal_is_long || is_time || requested_ != granted_ || was_lost_) take(Occasion::Routine);
}

void Checkpointer::finish() {
  thread_.request_stop();
  wait();
  if (parts_.shutdown.failure()) return;
  take(Occasion::End);
  wait();
}

void Checkpointer::take(Occasion occasion) {
  parts_.journal.begin_generation(++generation_);
  Checkpoint checkpoint = describe(occasion);
  std::vector<std::future<std::string>> marks = parts_.outputs.checkpoint();
  if (parts_.peers != nullptr) marks.push_back(parts_.peers->checkpoint());
  parts_.restate();
  granted_ = requested_;
  snapshot_step_ = checkpoint.step;

  BlockSink snapshot = parts_.state.folder().create_snapshot(checkpoint);
  Draft draft{std::move(checkpoint), granted_, std::move(marks), std::move(snapshot)};
  if (parts_.peers != nullptr) draft.purge = parts_.peers->purger();
  if (occasion == Occasion::Routine) draft.frozen = freeze();
  if (!draft.frozen) parts_.circuit.save(draft.snapshot);
  was_lost_ = false;
  due_ = Clock::now() + parts_.pipeline.settings.snapshot_interval;

  writing_ = true;
  thread_ =
      std::jthread([this, occasion, draft = std::move(draft)](const std::stop_token& stop) mutable {
        try {
          complete(draft, stop);
        } catch (...) {
          parts_.shutdown.fail(std::current_exception());
          failed_ = true;
        }
        writing_ = false;
        if (occasion == Occasion::Routine) parts_.wake();
      });
}

std::unique_ptr<FrozenState> Checkpointer::freeze() const {
  // Each page that a step writes to meanwhile is copied, which at worst doubles the memory.
  const bool has_room = resident_bytes() <= parts_.pipeline.settings.max_memory / 2;
  return has_room && !was_lost_ ? FrozenState::of(parts_.circuit) : nullptr;
}

void Checkpointer::complete(Draft& draft, const std::stop_token& stop) {
  const StateFolder& folder = parts_.state.folder();
  Checkpoint& checkpoint = draft.checkpoint;
  try {
    if (const std::unique_ptr<FrozenState> frozen = std::move(draft.frozen)) {
      const std::stop_callback on_stop(stop, [&] { frozen->abandon(); });
      frozen->write_to(draft.snapshot);
    }
  } catch (const SnapshotLost& loss) {
    if (!stop.stop_requested()) {
      warn(std::string(loss.what()) + "; steps wait while it is taken again",
           parts_.pipeline.secrets);
    }
    folder.files().remove(folder.path_of(StateFolder::Part::Snapshot, checkpoint.generation));
    was_lost_ = true;
    return;
  }
  checkpoint.snapshot_bytes = draft.snapshot.finish();
  const std::vector<OutputConnector>& outputs = parts_.pipeline.outputs;
  for (size_t i = 0; i < draft.marks.size(); ++i) {
    std::string mark = draft.marks[i].get();
    if (i < outputs.size()) checkpoint.outputs[outputs[i].name].mark = std::move(mark);
  }
  folder.publish(checkpoint);
  published_generation_ = checkpoint.generation;
  snapshot_bytes_ = checkpoint.snapshot_bytes;
  parts_.on_met(draft.request);
  draft.purge();
}

Checkpoint Checkpointer::describe(Occasion occasion) {
  const Pipeline& pipeline = parts_.pipeline;
  Checkpoint checkpoint{
      .state_id = parts_.state.checkpoint().state_id,
      .generation = generation_,
      .oldest_kept = occasion == Occasion::NewProgram ? generation_ : published_generation_,
      .step = parts_.journal.last_step(),
      .plan = parts_.plan,
      .rejects = parts_.rejects.checkpoint(),
      .undelivered = {parts_.outputs.holding(), parts_.circuit.admitted_outlets()}};
  if (occasion == Occasion::End) checkpoint.rejects.unreported = 0;
  for (size_t i = 0; i < pipeline.inputs.size(); ++i) {
    const InputConnector& input = pipeline.inputs[i];
    checkpoint.inputs.push_back(
        {input.name, signature_of(pipeline, input), parts_.journal.progress()[i]});
  }
  for (const OutputConnector& output : pipeline.outputs) {
    checkpoint.outputs[output.name] = {pipeline.program.views[output.view].name,
                                       signature_of(pipeline, output)};
  }
  return checkpoint;
}

bool Checkpointer::outputs_have_changed() const {
  const auto& stored = parts_.state.checkpoint().outputs;
  const auto is_stored = [&](const OutputConnector& output) { return parts_.state.knows(output); };
  const std::vector<OutputConnector>& outputs = parts_.pipeline.outputs;
  return outputs.size() != stored.size() || !std::ranges::all_of(outputs, is_stored);
}

void Checkpointer::wait() {
  if (thread_.joinable()) thread_.join();
  if (failed_) std::rethrow_exception(parts_.shutdown.failure());
}

}  // namespace frun
