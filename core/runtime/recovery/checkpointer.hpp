#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "core/runtime/outputs.hpp"
#include "core/runtime/recovery/journal.hpp"
#include "core/runtime/recovery/stored_state.hpp"

namespace frun {

class FrozenState;
class Peers;

/// Takes snapshots between steps, writes them in the background, and publishes each with its
/// checkpoint once the outputs have caught up with it. A failure fails the Shutdown. But if
/// only the process that holds a snapshot is lost, the next is taken without one, while steps wait.
///
/// Threads: the step loop's.
class Checkpointer {
 public:
  using Clock = std::chrono::steady_clock;

  /// All must outlive the checkpointer.
  struct Parts {
    const Pipeline& pipeline;
    const StoredState& state;
    const Circuit& circuit;
    /// From store_plan.
    const std::string& plan;
    Journal& journal;
    Outputs& outputs;
    RejectsFile& rejects;
    Shutdown& shutdown;
    /// Called when a snapshot's journal has begun: makes durable there what no snapshot holds.
    std::function<void()> restate;
    /// Hears, on any thread, that the requests up to this one have been met.
    std::function<void(uint64_t request)> on_met;
    /// Called on any thread when a Routine snapshot is over: has `after_step` called soon.
    std::function<void()> wake;
    /// Null for a process that exchanges no rows.
    Peers* peers;
  };

  enum class Occasion : uint8_t {
    /// The state is new, or views or outputs have changed: no earlier snapshot leads here.
    NewProgram,
    Routine,
    /// The run is over, and will report its rejects.
    End,
  };

  explicit Checkpointer(Parts parts);

  /// After a replay: gives the journal a file for the steps of this run.
  void begin(bool views_were_added);
  /// When `after_step` must be called even if no input has come.
  std::optional<Clock::time_point> deadline() const;
  /// Makes a snapshot due if `number`, which never falls, is new.
  void request(uint64_t number) { requested_ = number; }
  /// Starts a snapshot if one is due.
  void after_step();
  /// Returns once the state is a snapshot of the last step, unless the run has failed.
  void finish();

 private:
  struct Draft;

  void take(Occasion occasion);
  /// Null if steps are to wait instead.
  std::unique_ptr<FrozenState> freeze() const;
  /// On the thread. `stop` gives up a draft whose process is still at work.
  void complete(Draft& draft, const std::stop_token& stop);
  Checkpoint describe(Occasion occasion);
  bool outputs_have_changed() const;
  /// Waits for the snapshot that is being written. If that fails, throws the run's failure.
  void wait();

  Parts parts_;
  uint64_t generation_;
  uint64_t snapshot_step_;
  Clock::time_point due_;
  /// The last request, and the last for which a snapshot was started.
  uint64_t requested_ = 0;
  uint64_t granted_ = 0;
  // The thread has these three while `writing_`.
  uint64_t published_generation_;
  bool was_lost_ = false;
  bool failed_ = false;
  std::atomic<uint64_t> snapshot_bytes_;
  std::atomic<bool> writing_ = false;
  std::jthread thread_;
};

}  // namespace frun
