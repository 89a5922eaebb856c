#include "core/runtime/replicas/waves.hpp"

#include <doctest/doctest.h>

#include <deque>
#include <random>
#include <set>

#include "core/connector/fields.hpp"

namespace frun {
namespace {

using Tokens = std::multiset<std::string>;

/// Each token that a replica reads goes to the last stage twice: at once, and by way of a replica's
/// middle stage. The two ways end at one replica.
class WaveSimulation {
 public:
  WaveSimulation(uint32_t count, unsigned seed) : random_(seed), links_(size_t{count} * count) {
    for (uint32_t index = 0; index < count; ++index) {
      members_.push_back({make_waves(index, count), random_() % 40});
      unread_ += members_.back().unread;
    }
  }

  void run() {
    const size_t tokens = unread_;
    for (size_t turns = 0; !std::ranges::all_of(members_, &Waves::is_finished, &Member::waves);
         ++turns) {
      REQUIRE(turns < 100'000);
      const uint32_t index = random_() % members_.size();
      if (!members_[index].waves.is_finished()) take_turn(index);
    }
    CHECK(arrived_.size() == tokens);
    CHECK(std::set(arrived_.begin(), arrived_.end()).size() == tokens);
    for (const Member& member : members_) {
      CHECK(member.waves.under_way() == 0);
      CHECK(member.waves.waterline(0, 2) == Tick{fastest()});
    }
  }

 private:
  enum GateNumber : uint8_t { ToMiddle, FromMiddle, Direct };
  struct Member {
    Waves waves;
    size_t unread = 0;
    /// It stands for its lanes' time too.
    int64_t read = 0;
    Tick waterline = kFirstTick;
    bool has_stepped = false;
  };

  static Waves make_waves(uint32_t index, uint32_t count) {
    return {{index, count}, {{0, 1}, {1, 2}, {0, 2}}, 1};
  }

  static Tokens tokens_of(const std::vector<Waves::Load>& loads) {
    Tokens tokens;
    for (const Waves::Load& load : loads) tokens.insert(load.blocks.begin(), load.blocks.end());
    return tokens;
  }

  int64_t fastest() const {
    int64_t time = 0;
    for (const Member& member : members_) time = std::max(time, member.read);
    return time;
  }

  size_t owner(const std::string& token) const {
    return std::hash<std::string>()(token) % members_.size();
  }

  /// It steps only when the step loop would.
  void take_turn(uint32_t index) {
    Member& member = members_[index];
    const auto count = static_cast<uint32_t>(members_.size());
    if (random_() % 8 == 0) {
      const std::string snapshot = pack_fields(member.waves);
      member.waves = make_waves(index, count);
      FieldReader(snapshot).get(member.waves);
    }
    bool has_mail = false;
    for (uint32_t sender = 0; sender < count; ++sender) {
      std::deque<std::string>& link = links_[sender * count + index];
      for (; !link.empty() && random_() % 3 != 0; link.pop_front()) {
        member.waves.receive(sender, link.front());
        has_mail = true;
      }
    }
    const bool reads = member.unread != 0 && member.waves.under_way() < Waves::kMaxUnderWay;
    if (reads || has_mail || member.waves.has_work() || !member.has_stepped) step(index, reads);
  }

  void step(uint32_t index, bool reads) {
    Member& member = members_[index];
    member.has_stepped = true;
    const std::vector<std::vector<Waves::Load>> arrivals = member.waves.begin_step();
    REQUIRE(tokens_of(arrivals[FromMiddle]) == tokens_of(arrivals[Direct]));
    arrived_.merge(tokens_of(arrivals[Direct]));

    Waves::Outcome outcome{.departures = {3, std::vector<Waves::Load>(members_.size())},
                           .has_news = reads,
                           .is_connected = true};
    for (const std::string& token : tokens_of(arrivals[ToMiddle])) {
      outcome.departures[FromMiddle][owner(token)].blocks.push_back(token);
    }
    if (reads) {
      --member.unread;
      const std::string token = std::to_string(index) + '/' + std::to_string(++member.read);
      outcome.departures[ToMiddle][random_() % members_.size()].blocks.push_back(token);
      outcome.departures[Direct][owner(token)].blocks.push_back(token);
    }
    outcome.inputs_ended = member.unread == 0;
    const LaneVote own{member.read, outcome.inputs_ended};
    member.waterline = std::max(member.waterline,
                                (own.is_idle ? own | member.waves.others_vote(0) : own).threshold);
    outcome.times = {{member.waterline}, {own}};

    std::vector<std::string> shipments = member.waves.end_step(std::move(outcome));
    for (size_t receiver = 0; receiver < members_.size(); ++receiver) {
      if (shipments[receiver].empty()) continue;
      links_[index * members_.size() + receiver].push_back(std::move(shipments[receiver]));
    }
  }

  std::mt19937 random_;
  std::vector<Member> members_;
  /// By sender and receiver.
  std::vector<std::deque<std::string>> links_;
  size_t unread_ = 0;
  Tokens arrived_;
};

TEST_CASE("under any delays, both ways bring a row in one step, and all replicas finish alike") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    WaveSimulation(2 + seed % 5, seed).run();
  }
}

TEST_CASE("a replica that is not answered opens only a few waves") {
  Waves waves({0, 2}, {{0, 1}}, 0);
  size_t shipments = 0;
  for (size_t step = 0; step < 3 * Waves::kMaxUnderWay; ++step) {
    waves.begin_step();
    const auto sent = waves.end_step(
        {.departures = {std::vector<Waves::Load>(2)}, .has_news = true, .is_connected = true});
    shipments += sent[1].empty() ? 0 : 1;
  }
  CHECK(shipments == Waves::kMaxUnderWay);
  CHECK(waves.awaited() == std::vector<uint32_t>{1});
  CHECK(!waves.has_work());
}

}  // namespace
}  // namespace frun
