#include "core/runtime/run_clock.hpp"

#include "core/runtime/replicas/peers.hpp"

namespace frun {

RunClock::RunClock(const RunSettings& settings, Circuit& circuit, const Peers* peers)
    : settings_(settings),
      circuit_(circuit),
      peers_(peers),
      runs_(circuit.plan().time.clock && !settings.once) {}

std::optional<RunClock::Clock::time_point> RunClock::deadline() const {
  return may_tick() ? std::optional(next_tick_) : std::nullopt;
}

void RunClock::set() {
  const auto since = std::chrono::system_clock::now().time_since_epoch();
  now_ = (std::chrono::duration_cast<std::chrono::microseconds>(since) + settings_.clock_offset)
             .count();
  circuit_.set_clock(now_);
  next_tick_ = Clock::now() + settings_.clock_resolution;
}

void RunClock::begin_step(std::optional<PeerTurn>& turn) {
  // Each move is news to other replicas, so it must not move because of their answer.
  const bool ticks = !turn || turn->has_news ? runs_ : may_tick() && Clock::now() >= next_tick_;
  if (ticks || (turn && turn->begins_run)) set();
  if (!turn) return;
  // Clocks stop once all replicas have told of their end, and a wave must follow that.
  const bool tells_of_end = runs_ && turn->inputs_ended && !peers_->inputs_ended();
  turn->has_news = turn->has_news || ticks || tells_of_end;
}

bool RunClock::may_tick() const {
  // Like an input, a tick changes rows, which would pile up while no wave takes them.
  return runs_ && (peers_ == nullptr || !(peers_->has_unsent_news() || peers_->all_inputs_ended()));
}

}  // namespace frun
