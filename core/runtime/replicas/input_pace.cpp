#include "core/runtime/replicas/input_pace.hpp"

namespace frun {

InputPace::InputPace(const Pipeline& pipeline, const Peers& peers, InputQueues& queues)
    : pipeline_(pipeline),
      peers_(peers),
      queues_(queues),
      tables_(pipeline.program.tables.size()) {}

void InputPace::note(const std::vector<InputQueues::Share>& shares, PeerTurn& turn) {
  bool is_full = false;
  bool more_waits = false;
  for (size_t input = 0; input < shares.size(); ++input) {
    more_waits = more_waits || queues_.figures(input).waiting.chunks != 0;
    if (shares[input].chunks.empty()) continue;
    turn.has_news = true;
    is_full = is_full || shares[input].chunks.back().ends_step;
  }
  if (turn.has_news) took_full_step_ = is_full;
  turn.has_backlog = took_full_step_ && more_waits;
}

void InputPace::steer() {
  const bool has_room = peers_.is_connected() && !peers_.inputs_ended() &&
                        peers_.waves_under_way() < (took_full_step_ ? Waves::kMaxUnderWay : 1);
  std::vector<bool> waits(tables_.size());
  for (size_t table = 0; table < waits.size(); ++table) waits[table] = is_ahead(table) || !has_room;
  for (size_t input = 0; input < pipeline_.inputs.size(); ++input) {
    queues_.hold(input, InputQueues::Hold::Peers, waits[pipeline_.inputs[input].table]);
  }
}

bool InputPace::is_ahead(size_t table) {
  const auto [own, others] = peers_.votes_on(table);
  TablePace& pace = tables_[table];
  if (own.threshold != pace.now) pace = {own.threshold, pace.now};
  return !others.is_idle && pace.before > others.threshold &&
         ++pace.steps_held < InputQueues::kMaxStepsHeld;
}

}  // namespace frun
