#include "core/runtime/replicas/input_pace.hpp"

namespace frun {

InputPace::InputPace(const Pipeline& pipeline, const Peers& peers, InputQueues& queues)
    : pipeline_(pipeline),
      peers_(peers),
      queues_(queues),
      tables_(pipeline.program.tables.size()) {}

void InputPace::note(const std::vector<InputQueues::Share>& shares, PeerTurn& turn) {
  std::vector<bool> was_read(tables_.size());
  std::vector<bool> more_waits(tables_.size());
  for (size_t input = 0; input < shares.size(); ++input) {
    const size_t table = pipeline_.inputs[input].table;
    if (queues_.has_backlog(input)) more_waits[table] = true;
    bool& is_full = tables_[table].took_full_step;
    if (!shares[input].chunks.empty()) {
      is_full = (was_read[table] && is_full) || shares[input].chunks.back().ends_step;
      was_read[table] = turn.has_news = true;
      last_wave_ = peers_.next_wave();
    }
  }
  for (size_t table = 0; table < tables_.size(); ++table) {
    if (!was_read[table] && !more_waits[table]) tables_[table].took_full_step = false;
  }
  for (const Peers::Standing& standing : peers_.standings()) {
    turn.backlogs.push_back(tables_[standing.table].took_full_step && more_waits[standing.table]);
  }
}

void InputPace::steer() {
  const bool has_backlog = std::ranges::any_of(tables_, &TablePace::took_full_step);
  const bool has_room = peers_.is_connected() && !peers_.inputs_ended() &&
                        (peers_.has_passed(last_wave_) ||
                         (has_backlog && peers_.waves_under_way() < Waves::kMaxUnderWay));
  const std::vector<bool> is_ahead = tables_ahead();
  for (size_t input = 0; input < pipeline_.inputs.size(); ++input) {
    queues_.hold(input, InputQueues::Hold::Peers,
                 !has_room || is_ahead[pipeline_.inputs[input].table]);
  }
}

std::vector<bool> InputPace::tables_ahead() {
  // As among the inputs of one process, a table's first column with LATENESS is its time.
  std::vector<Peers::Standing> standings = peers_.standings();
  standings.erase(std::ranges::unique(standings, {}, &Peers::Standing::table).begin(),
                  standings.end());
  std::map<TypeId, LaneVote> slowest;
  for (const Peers::Standing& standing : standings) {
    slowest[standing.kind] = slowest[standing.kind] | standing.others;
  }
  std::vector<bool> is_ahead(tables_.size());
  for (const auto& [table, kind, own, others] : standings) {
    TablePace& pace = tables_[table];
    if (own.threshold != pace.now) pace = {own.threshold, pace.now, 0, pace.took_full_step};
    // A lane that wakes moves it back. The slowest must never wait, or all could.
    is_ahead[table] = !slowest[kind].is_idle &&
                      std::min(pace.before, pace.now) > slowest[kind].threshold &&
                      ++pace.steps_held < InputQueues::kMaxStepsHeld;
  }
  return is_ahead;
}

}  // namespace frun
