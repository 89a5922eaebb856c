#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "core/connector/replica.hpp"
#include "core/operators/time/lane_clock.hpp"

namespace frun {

/// Keeps the stages of all replicas in step.
///
/// A wave is what each replica has read since the last one. A stage takes a wave once every replica
/// has sealed it in the stage before, and takes at most one in a step. So what a stage has had is
/// always the result of the same prefix of each replica's input: a row that moves between replicas
/// leaves and arrives at once, and no operator sees what one process could not.
///
/// A replica opens a wave when it has news, and follows when another has. The input has ended with
/// the first wave to which no replica has anything to add.
///
/// It sees rows only as blocks of bytes. All that it does follows from its calls, so a replay does
/// the same.
class Waves {
 public:
  /// Of a gate's rows: the stages that they leave and enter.
  struct Crossing {
    size_t from = 0;
    size_t to = 0;
  };
  /// What one replica sends another through one gate, in one wave.
  struct Load {
    std::vector<std::string> blocks;
    bool is_last = false;

    static auto fields(auto& self) { return std::tie(self.blocks, self.is_last); }
  };
  /// What a replica knows of time.
  struct Times {
    /// As TimePlan::carried_sources.
    std::vector<Tick> waterlines;
    std::vector<LaneVote> votes;
    /// For each vote: more of its table waits than a step takes.
    std::vector<uint8_t> backlogs;

    bool operator==(const Times&) const = default;
    static auto fields(auto& self) { return std::tie(self.waterlines, self.votes, self.backlogs); }
  };

  /// At most so many are opened before the last stage has taken the first.
  static constexpr size_t kMaxUnderWay = 8;

  /// `crossings` has one for each gate, and at least one. `votes` is their number in Times.
  Waves(Replica replica, std::vector<Crossing> crossings, size_t votes);

  /// Forgets that inputs have ended.
  void begin_run();
  /// Takes what `end_step` gave another replica for this one.
  void receive(uint32_t replica, std::string_view shipment);

  /// For each gate: what arrives in this step, by replica; or nothing.
  std::vector<std::vector<Load>> begin_step();
  /// A stage after the first has taken a wave, perhaps in this step.
  bool has_begun(size_t stage) const { return taken_[stage] != 0; }
  /// A waterline as a stage after the first may now use it.
  Tick waterline(size_t source, size_t stage) const;
  /// That of all other replicas together, or of those that have a backlog there.
  LaneVote others_vote(size_t vote, bool with_backlog = false) const;

  /// What a step has done.
  struct Outcome {
    /// For each gate and replica.
    std::vector<std::vector<Load>> departures;
    Times times;
    /// It has read input, or moved the clock.
    bool has_news = false;
    bool inputs_ended = false;
    /// No wave opens before all replicas listen.
    bool is_connected = false;
  };
  /// Returns a shipment for each replica, which is empty if there is none for it.
  std::vector<std::string> end_step(Outcome outcome);

  // Between steps:

  /// Another step has something to do, even if nothing more comes.
  bool has_work() const;
  /// Opened here or waiting to be, and not yet through the last stage.
  size_t under_way() const { return own().sealed[0] - taken_.back() + (has_news_ ? 1 : 0); }
  /// The number of the wave that will take what is read now, and of the last that has passed.
  uint64_t next_wave() const { return own().sealed[0] + 1; }
  uint64_t passed_wave() const { return taken_.back(); }
  /// Something waits for a wave to open.
  bool has_news() const { return has_news_; }
  bool is_connected() const { return is_connected_; }
  /// The replicas that a stage waits for.
  std::vector<uint32_t> awaited() const;
  /// As far as is known here, it has sent all that this run needs of it, and may have exited.
  bool may_have_finished(uint32_t replica) const;
  bool all_have_ended() const;
  bool inputs_ended() const { return inputs_ended_; }
  /// It has said all that the others need to finish without it.
  bool has_settled() const { return own().reading == Reading::Settled; }
  bool another_has_opened() const { return waves_.contains(own().sealed[0] + 1); }
  /// The inputs of all have ended, and their rows have passed every stage here.
  bool is_finished() const { return is_finished_; }

  /// Its state.
  static auto fields(auto& self) {
    return std::tie(self.peers_, self.taken_, self.waves_, self.waiting_, self.departing_,
                    self.has_news_, self.inputs_ended_, self.is_connected_, self.is_finished_);
  }

 private:
  /// How far a replica's inputs had come when it sealed a wave in the first stage.
  enum class Reading : uint8_t {
    GoesOn,
    Ended,
    Settled,  ///< And the wave holds nothing of its own, though it has heard all of the one before.
  };
  struct Seal;
  /// What each replica, also this one, has said last.
  struct Peer {
    /// For each stage but the last, a wave's number.
    std::vector<uint64_t> sealed;
    Reading reading = Reading::GoesOn;
    Times times;

    static auto fields(auto& self) { return std::tie(self.sealed, self.reading, self.times); }
  };
  /// Of the replicas that have sealed it in the first stage.
  struct Wave {
    /// The least of each.
    std::vector<Tick> waterlines;
    Reading least = Reading::Settled;

    static auto fields(auto& self) { return std::tie(self.waterlines, self.least); }
  };

  const Peer& own() const { return peers_[replica_.index]; }
  bool all_have_sealed(size_t stage, uint64_t wave) const;
  bool may_take(size_t stage) const { return all_have_sealed(stage - 1, taken_[stage] + 1); }
  bool should_open() const;
  void hold_departures(std::vector<std::vector<Load>> departures);
  /// Gives each replica a copy of `seal`, with its loads.
  void ship(const Seal& seal, std::vector<std::string>& shipments);
  void note(uint32_t replica, Seal seal);

  Replica replica_;
  std::vector<Crossing> crossings_;
  /// The stages that take a wave in this step.
  std::vector<size_t> taking_;

  std::vector<Peer> peers_;
  /// For each stage but the first, the last wave that it has taken.
  std::vector<uint64_t> taken_;
  /// From the one that the last stage has taken.
  std::map<uint64_t, Wave> waves_;
  /// For each gate, wave and sender.
  std::vector<std::map<uint64_t, std::vector<Load>>> waiting_;
  /// For each gate and receiver, what has not been sealed yet.
  std::vector<std::vector<Load>> departing_;
  /// Constants and empty aggregates have rows from the start.
  bool has_news_ = true;
  bool inputs_ended_ = false;
  bool is_connected_ = false;
  bool is_finished_ = false;
};

}  // namespace frun
