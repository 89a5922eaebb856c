#pragma once

#include <chrono>
#include <optional>

#include "core/runtime/replicas/peer_turn.hpp"

namespace frun {

class Circuit;
class Peers;
struct RunSettings;

/// Decides when a run moves NOW().
class RunClock {
 public:
  using Clock = std::chrono::steady_clock;

  /// `peers` is null unless it exchanges rows with other replicas. The arguments must outlive this.
  RunClock(const RunSettings& settings, Circuit& circuit, const Peers* peers);

  /// A view reads it, and the run is not under --once, where it is the start's time throughout.
  bool runs() const { return runs_; }
  /// As it was last set, in microseconds since 1970.
  int64_t now() const { return now_; }
  /// When a step must run for its sake.
  std::optional<Clock::time_point> deadline() const;

  void set();
  /// Moves it if it should, and says in a replica's `turn` whether that is news.
  void begin_step(std::optional<PeerTurn>& turn);

 private:
  /// Without any input.
  bool may_tick() const;

  const RunSettings& settings_;
  Circuit& circuit_;
  const Peers* peers_;
  bool runs_;
  int64_t now_ = 0;
  Clock::time_point next_tick_;
};

}  // namespace frun
