#pragma once

#include <future>

#include "core/runtime/control/egress.hpp"
#include "core/runtime/control/ingress.hpp"
#include "core/runtime/control/meters.hpp"
#include "core/runtime/control/pipeline_control.hpp"

namespace frun {

/// What the step loop shares with the threads that use a PipelineControl. It outlives the run.
struct ControlState {
  struct PendingVisit {
    const PipelineControl::Visit& visit;
    std::promise<void> done;
  };
  /// What is known once recovery is done. It never changes.
  struct Run {
    Plan plan;
    std::shared_ptr<InputQueues> queues;
    /// For each table: whether requests may only insert.
    std::vector<bool> append_only;
    /// Tokens carry it, since steps are numbered on for as long as the state lives.
    std::string steps_id;
  };

  ControlState(const Pipeline& pipeline, const ConnectorRegistry& registry);

  /// A completion token for a step.
  std::string token_for(uint64_t step) const;
  /// Ends all that still waits. `error` is empty unless the run failed.
  void finish(const std::string& error);

  const Pipeline& pipeline;
  const std::string incarnation;
  Shutdown shutdown;
  Choices choices;
  RequestFramer framer;
  IngressQueue ingress;
  Egress egress;
  Meters meters;
  std::function<void()> on_ready;
  CircuitProfile* profile = nullptr;
  /// Set before `has_run`.
  Run run;
  std::atomic<bool> has_run = false;
  /// The inputs have started, and read their backlog.
  std::atomic<bool> has_caught_up = false;
  std::atomic<bool> was_stopped = false;

  /// Guards the rest.
  mutable std::mutex mutex;
  bool paused = false;
  bool finished = false;
  std::string error;
  TransactionState transaction = TransactionState::None;
  /// That of the last one.
  uint64_t transaction_id = 0;
  uint64_t checkpoints_requested = 0;
  PipelineControl::CheckpointStatus checkpoints;
  std::vector<std::shared_ptr<PendingVisit>> visits;
};

}  // namespace frun
