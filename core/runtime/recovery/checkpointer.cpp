#include "core/runtime/recovery/checkpointer.hpp"

#include <algorithm>

#include "core/plan/stored/stored_plan.hpp"
#include "core/runtime/recovery/connector_changes.hpp"
#include "core/runtime/replicas/peers.hpp"
#include "core/runtime/snapshot/frozen_state.hpp"

namespace frun {
namespace {

/// A journal may grow to this size, or to the snapshot's, before a snapshot replaces it.
constexpr uint64_t kLeastJournalLimit = uint64_t{128} << 20;
/// How soon to look again if a snapshot is due while the last is still being written.
constexpr std::chrono::milliseconds kBusySnapshotDelay{100};

}  // namespace

Checkpointer::Checkpointer(Parts parts)
    : parts_(std::move(parts)),
      generation_(parts_.state.last_generation()),
      snapshot_step_(parts_.state.checkpoint().step),
      published_generation_(parts_.state.checkpoint().generation),
      snapshot_bytes_(parts_.state.checkpoint().snapshot_bytes) {}

void Checkpointer::begin(bool views_were_added) {
  plan_ = store_plan(parts_.pipeline.program, parts_.state.plan());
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
  if (requested_ != granted_) return Clock::now() + kBusySnapshotDelay;
  if (parts_.journal.last_step() == snapshot_step_) return std::nullopt;
  return writing_ ? std::max(due_, Clock::now() + kBusySnapshotDelay) : due_;
}

void Checkpointer::after_step() {
  if (writing_ || parts_.shutdown.requested()) return;
  const bool journal_is_long =
      parts_.journal.bytes() > std::max(kLeastJournalLimit, snapshot_bytes_.load());
  const bool is_time = parts_.journal.last_step() != snapshot_step_ && Clock::now() >= due_;
  if (journal_is_long || is_time || requested_ != granted_) take(Occasion::Routine);
}

void Checkpointer::finish() {
  wait();
  if (parts_.shutdown.failure()) return;
  take(Occasion::End);
  wait();
}

void Checkpointer::take(Occasion occasion) {
  parts_.journal.begin_generation(++generation_);
  Checkpoint checkpoint = describe(occasion);
  std::vector<std::future<std::string>> marks = parts_.outputs.checkpoint();
  std::future<void> sent = parts_.peers != nullptr ? parts_.peers->flush() : std::future<void>();
  parts_.restate();
  granted_ = requested_;
  snapshot_step_ = checkpoint.step;
  due_ = Clock::now() + parts_.pipeline.settings.snapshot_interval;

  BlockSink snapshot = parts_.state.folder().create_snapshot(checkpoint);
  std::unique_ptr<FrozenState> frozen;
  if (occasion == Occasion::Routine) frozen = FrozenState::of(parts_.circuit);
  if (!frozen) parts_.circuit.save(snapshot);

  writing_ = true;
  thread_ = std::jthread([this, request = granted_, checkpoint = std::move(checkpoint),
                          marks = std::move(marks), sent = std::move(sent),
                          snapshot = std::move(snapshot), frozen = std::move(frozen)]() mutable {
    try {
      if (frozen) std::exchange(frozen, nullptr)->write_to(snapshot);
      checkpoint.snapshot_bytes = snapshot.finish();
      for (size_t i = 0; i < marks.size(); ++i) {
        checkpoint.outputs[parts_.pipeline.outputs[i].name].mark = marks[i].get();
      }
      if (sent.valid()) sent.get();
      parts_.state.folder().publish(checkpoint);
      published_generation_ = checkpoint.generation;
      snapshot_bytes_ = checkpoint.snapshot_bytes;
      parts_.on_met(request);
    } catch (...) {
      parts_.shutdown.fail(std::current_exception());
      failed_ = true;
    }
    writing_ = false;
  });
}

Checkpoint Checkpointer::describe(Occasion occasion) {
  const Pipeline& pipeline = parts_.pipeline;
  Checkpoint checkpoint{
      .state_id = parts_.state.checkpoint().state_id,
      .generation = generation_,
      .oldest_kept = occasion == Occasion::NewProgram ? generation_ : published_generation_,
      .step = parts_.journal.last_step(),
      .plan = plan_,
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
