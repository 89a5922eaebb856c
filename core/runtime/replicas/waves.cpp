#include "core/runtime/replicas/waves.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/connector/fields.hpp"

namespace frun {

/// Ends a replica's next wave in one stage. A shipment is a series of these.
struct Waves::Seal {
  uint64_t stage = 0;
  /// These two count only in the first stage.
  Reading reading = Reading::GoesOn;
  Times times;
  /// For each gate that leaves the stage.
  std::vector<Load> loads;

  static auto fields(auto& self) {
    return std::tie(self.stage, self.reading, self.times, self.loads);
  }
};

Waves::Waves(Replica replica, std::vector<Crossing> crossings, size_t votes)
    : replica_(replica),
      crossings_(std::move(crossings)),
      taken_(std::ranges::max(crossings_, {}, &Crossing::to).to + 1),
      waiting_(crossings_.size()),
      departing_(crossings_.size(), std::vector<Load>(replica.count)) {
  // A replica that has not been heard holds every waterline.
  const Times unheard{.votes = std::vector(votes, LaneVote{.is_idle = false}),
                      .backlogs = std::vector<uint8_t>(votes)};
  peers_.assign(replica.count,
                {.sealed = std::vector<uint64_t>(taken_.size() - 1), .times = unheard});
}

void Waves::begin_run() {
  inputs_ended_ = is_finished_ = false;
  for (Peer& peer : peers_) peer.reading = Reading::GoesOn;
}

void Waves::receive(uint32_t replica, std::string_view shipment) {
  for (FieldReader in(shipment); !in.at_end();) note(replica, in.next<Seal>());
}

void Waves::note(uint32_t replica, Seal seal) {
  Peer& peer = peers_[replica];
  const uint64_t number = ++peer.sealed.at(seal.stage);
  for (size_t gate = 0, load = 0; gate < crossings_.size(); ++gate) {
    if (crossings_[gate].from != seal.stage) continue;
    waiting_[gate].try_emplace(number, replica_.count).first->second[replica] =
        std::move(seal.loads.at(load++));
  }
  if (seal.stage != 0) return;
  Wave& wave = waves_.try_emplace(number, Wave{seal.times.waterlines}).first->second;
  for (size_t i = 0; i < wave.waterlines.size(); ++i) {
    wave.waterlines[i] = std::min(wave.waterlines[i], seal.times.waterlines.at(i));
  }
  wave.least = std::min(wave.least, seal.reading);
  peer.reading = seal.reading;
  peer.times = std::move(seal.times);
}

bool Waves::all_have_sealed(size_t stage, uint64_t wave) const {
  return std::ranges::all_of(peers_, [&](const Peer& peer) { return peer.sealed[stage] >= wave; });
}

std::vector<std::vector<Waves::Load>> Waves::begin_step() {
  std::vector<std::vector<Load>> arrivals(crossings_.size());
  for (size_t stage = 1; stage < taken_.size(); ++stage) {
    if (!may_take(stage)) continue;
    taking_.push_back(stage);
    const uint64_t wave = ++taken_[stage];
    for (size_t gate = 0; gate < crossings_.size(); ++gate) {
      if (crossings_[gate].to == stage)
        arrivals[gate] = std::move(waiting_[gate].extract(wave).mapped());
    }
    if (stage + 1 < taken_.size()) continue;
    waves_.erase(wave - 1);
    is_finished_ = is_finished_ || (inputs_ended_ && waves_.at(wave).least == Reading::Settled);
  }
  return arrivals;
}

Tick Waves::waterline(size_t source, size_t stage) const {
  return has_begun(stage) ? waves_.at(taken_[stage]).waterlines[source] : kFirstTick;
}

LaneVote Waves::others_vote(size_t vote, bool with_backlog) const {
  LaneVote all;
  for (const Peer& peer : peers_) {
    if (&peer == &own() || (with_backlog && peer.times.backlogs.at(vote) == 0)) continue;
    all = all | peer.times.votes.at(vote);
  }
  return all;
}

void Waves::hold_departures(std::vector<std::vector<Load>> departures) {
  for (size_t gate = 0; gate < crossings_.size(); ++gate) {
    const bool is_sealed_now = std::ranges::count(taking_, crossings_[gate].from) != 0;
    for (size_t replica = 0; replica < replica_.count; ++replica) {
      Load& held = departing_[gate][replica];
      Load& load = departures[gate][replica];
      std::ranges::move(load.blocks, std::back_inserter(held.blocks));
      if (load.is_last && !std::exchange(held.is_last, true) && !is_sealed_now) has_news_ = true;
    }
  }
}

std::vector<std::string> Waves::end_step(Outcome outcome) {
  hold_departures(std::move(outcome.departures));
  has_news_ = has_news_ || outcome.has_news || outcome.times != own().times;
  inputs_ended_ = inputs_ended_ || outcome.inputs_ended;
  is_connected_ = outcome.is_connected;

  std::vector<std::string> shipments(replica_.count);
  for (const size_t stage : std::exchange(taking_, {})) {
    if (stage + 1 < taken_.size()) ship({stage}, shipments);
  }
  if (should_open()) {
    Reading reading = Reading::GoesOn;
    if (inputs_ended_) {
      const bool is_settled = !has_news_ && all_have_sealed(0, own().sealed[0]);
      reading = is_settled ? Reading::Settled : Reading::Ended;
    }
    ship({0, reading, std::move(outcome.times)}, shipments);
    has_news_ = false;
  }
  return shipments;
}

bool Waves::should_open() const {
  if (!is_connected_ || is_finished_) return false;
  const uint64_t last = own().sealed[0];
  const auto next = waves_.find(last + 1);
  const bool another_has = next != waves_.end();
  if (!inputs_ended_) return another_has || (has_news_ && last - taken_.back() < kMaxUnderWay);
  // After the last wave of a run, another is of the next run.
  if (last > taken_.back() && waves_.at(last).least == Reading::Settled) return false;
  if (another_has && next->second.least == Reading::GoesOn) return true;
  // This may be the last wave, so its waterlines must allow for all that the others have said.
  return all_have_sealed(0, last) &&
         (another_has || has_news_ || own().reading != Reading::Settled);
}

void Waves::ship(const Seal& seal, std::vector<std::string>& shipments) {
  for (uint32_t replica = 0; replica < replica_.count; ++replica) {
    Seal loaded = seal;
    for (size_t gate = 0; gate < crossings_.size(); ++gate) {
      if (crossings_[gate].from != seal.stage) continue;
      Load& held = departing_[gate][replica];
      loaded.loads.push_back({std::exchange(held.blocks, {}), held.is_last});
    }
    if (replica == replica_.index) {
      note(replica, std::move(loaded));
    } else {
      FieldWriter(shipments[replica]).put(loaded);
    }
  }
}

bool Waves::has_work() const {
  for (size_t stage = 1; stage < taken_.size(); ++stage) {
    if (may_take(stage)) return true;
  }
  return should_open();
}

std::vector<uint32_t> Waves::awaited() const {
  std::vector<uint32_t> replicas;
  for (size_t stage = 0; stage + 1 < taken_.size() && replicas.empty(); ++stage) {
    for (uint32_t replica = 0; replica < replica_.count; ++replica) {
      if (peers_[replica].sealed[stage] < own().sealed[stage]) replicas.push_back(replica);
    }
  }
  // Its own inputs have ended, so only others can bring the end.
  for (uint32_t replica = 0; inputs_ended_ && replicas.empty() && replica < replica_.count;
       ++replica) {
    if (peers_[replica].reading != Reading::Settled) replicas.push_back(replica);
  }
  return replicas;
}

bool Waves::may_have_finished(uint32_t replica) const {
  for (uint64_t wave = taken_.back() + 1; wave <= peers_[replica].sealed.back(); ++wave) {
    if (waves_.at(wave).least == Reading::Settled) return true;
  }
  return is_finished_;
}

bool Waves::all_have_ended() const {
  return std::ranges::count(peers_, Reading::GoesOn, &Peer::reading) == 0;
}

}  // namespace frun
