#pragma once

#include <stop_token>
#include <string_view>

#include "core/runtime/control/requests.hpp"
#include "core/runtime/control/statistics.hpp"

namespace frun {

class Circuit;
class CircuitProfile;
struct ConnectorRegistry;
struct ControlState;
struct Pipeline;
struct Plan;

/// Feeds, watches and steers one run from other threads. It is made before `run_pipeline`, which
/// takes it, and still answers after that has returned.
///
/// What cannot be done throws a Refusal. No call waits for a step unless it says so.
///
/// Threads: any, but never a worker or the step loop.
class PipelineControl {
 public:
  /// Sees the state after a whole step. `plan` is the one that runs, which may be a stored one.
  using Visit = std::function<void(Circuit& circuit, const Plan& plan)>;

  /// The arguments must outlive this. The run reorders `pipeline.inputs`, so other threads learn of
  /// connectors only from `statistics`.
  PipelineControl(const Pipeline& pipeline, const ConnectorRegistry& registry);
  ~PipelineControl();

  /// Before the run: has the step loop call `action` once recovery is done, when the state has just
  /// become Running. What that throws fails the run.
  void on_ready(std::function<void()> action);

  /// Before the run: has the circuit fill `profile`, which must outlive the run.
  void set_profile(CircuitProfile& profile);
  /// The plan that runs. It is refused before recovery is done, and then lives as long as this.
  const Plan& plan() const;

  /// A random UUID for this run.
  const std::string& incarnation() const;
  PipelineStatus status() const;
  /// Recovery is done, and the run is not ending.
  bool is_running() const;
  /// And the inputs have caught up.
  bool is_ready() const;
  /// Takes microseconds. After the run, it gives the final figures.
  PipelineStatistics statistics() const;

  /// Cuts the body into records on this thread, and queues it for one step, behind earlier
  /// requests. `done` hears of it once it is durable, so a caller that waits for that is slowed
  /// to the pipeline's pace. Never throws a Refusal: that goes to `done` too.
  void ingest(IngressRequest request, IngressDone done);
  /// The same, but waits. Nothing if `stop` comes first; the request may still be applied.
  std::optional<IngressResult> ingest_and_wait(IngressRequest request, const std::stop_token& stop);

  /// Every step that starts after this call reaches the subscription.
  std::unique_ptr<Subscription> subscribe(EgressRequest request);

  /// Stands for all that the connector has read so far. `connector` is its `name` or `local_name`.
  std::string completion_token(const std::string& table, const std::string& connector);
  /// Whether every output has delivered the changes of what the token stands for.
  Completion completion(std::string_view token);

  /// While paused, no step takes from connectors, or takes a request without `force`.
  void set_paused(bool paused);
  void set_connector_paused(const std::string& table, const std::string& connector, bool paused);
  /// From the next step on. Its buffer holds the changes meanwhile, so it must have one.
  void set_output_paused(const std::string& view, const std::string& connector, bool paused);

  struct CheckpointStatus {
    /// The number of the last request that has been met, or that has failed; 0 if none has.
    uint64_t succeeded = 0;
    uint64_t failed = 0;
    std::string error;
  };
  /// Asks for a snapshot, and returns the request's number, from 1. Refused unless state is kept.
  uint64_t request_checkpoint();
  CheckpointStatus checkpoint_status() const;

  /// Until the commit, input is held back; one step then takes it all. Returns the id.
  uint64_t start_transaction();
  /// Starts the commit. `status` says when it is over.
  void commit_transaction();

  /// As a signal does. Does nothing once the run has ended.
  void stop();
  /// Whether `stop` was called.
  bool was_stopped() const;

  /// Waits while the step loop calls `visit` between two steps, also in a pause or a transaction,
  /// and then until what it saw is durable. No step runs meanwhile. Rethrows what `visit` throws.
  void between_steps(const Visit& visit);

  /// For `run_pipeline`.
  ControlState& state() { return *state_; }

 private:
  std::unique_ptr<ControlState> state_;
};

}  // namespace frun
