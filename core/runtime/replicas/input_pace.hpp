#pragma once

#include "core/runtime/input_queues.hpp"
#include "core/runtime/replicas/peers.hpp"

namespace frun {

/// Decides when a replica reads. That changes no result, so is neither journaled nor saved.
///
/// Without a backlog it waits for what it read last to pass, and so gathers what comes meanwhile.
/// It does not wait for other waves, which clocks and other replicas may open without a break. With
/// a backlog, several are under way, but a table waits while it is ahead in event time of another
/// replica's backlog, since no waterline could free its rows.
class InputPace {
 public:
  /// The arguments must outlive this.
  InputPace(const Pipeline& pipeline, const Peers& peers, InputQueues& queues);

  /// Says in `turn` what a step has taken.
  void note(const std::vector<InputQueues::Share>& shares, PeerTurn& turn);
  /// Between steps: holds the inputs that the next must leave out, and releases the others.
  void steer();

 private:
  struct TablePace {
    /// Its waterline, and what that was before it last moved.
    Tick now = kFirstTick;
    Tick before = kFirstTick;
    size_t steps_held = 0;
    /// The last step that read it took all that a step may.
    bool took_full_step = false;
  };

  /// For each table.
  std::vector<bool> tables_ahead();

  const Pipeline& pipeline_;
  const Peers& peers_;
  InputQueues& queues_;
  std::vector<TablePace> tables_;
  /// The wave that has what it read last.
  uint64_t last_wave_ = 0;
};

}  // namespace frun
