#pragma once

#include <algorithm>
#include <span>
#include <tuple>

#include "core/data/ticks.hpp"

namespace frun {

/// How far an input has come in event time.
struct EventTime {
  /// Only times of one kind compare.
  TypeId kind = TypeId::Null;
  Tick latest = kFirstTick;
};

/// Where the lanes of one replica, or of several, would have a waterline.
struct LaneVote {
  Tick threshold = kFirstTick;
  /// All of them are.
  bool is_idle = true;

  /// It follows the slowest that is not idle, and if all are, the fastest.
  friend LaneVote operator|(const LaneVote& a, const LaneVote& b) {
    if (a.is_idle != b.is_idle) return a.is_idle ? b : a;
    return (a.threshold < b.threshold) == a.is_idle ? b : a;
  }
  bool operator==(const LaneVote&) const = default;
  static auto fields(auto& self) { return std::tie(self.threshold, self.is_idle); }
};

/// What a column's LATENESS allows, in ticks.
class Tolerance {
 public:
  /// `amount` is in the physical form of `type`.
  Tolerance(const DataType& type, const Value& amount);

  /// The earliest time that is not late once `latest` has been seen.
  Tick threshold(Tick latest) const {
    if (latest == kFirstTick) return kFirstTick;
    if (float_amount_ != 0) return float_threshold(latest);
    return latest < kFirstTick + amount_ ? kFirstTick : latest - amount_;
  }

  /// Whether `time` is more than a day ahead of `neighbour`. Plain numbers never are.
  bool is_wild(Tick time, Tick neighbour) const { return day_ != 0 && time - day_ > neighbour; }

 private:
  Tick float_threshold(Tick latest) const;

  Tick amount_ = 0;
  double float_amount_ = 0;
  Tick day_ = 0;
};

/// Enough of a run of times to tell that none is late or wild, in the usual case.
struct TimeSpread {
  int64_t least = 0;
  int64_t greatest = 0;
  /// The most that one is behind an earlier one.
  uint64_t disorder = 0;

  /// `times` is not empty.
  static TimeSpread of(std::span<const int64_t> times);
};

/// Follows the times of one column in one lane, record by record. A wild time counts only if the
/// next one confirms it, by being at most a day earlier.
class LaneClock {
 public:
  LaneClock() = default;
  LaneClock(Tick latest, Tick suspect) : latest_(latest), suspect_(suspect) {}

  /// The latest time that counts, or kFirstTick.
  Tick latest() const { return latest_; }
  /// The wild time that waits to be confirmed, or kFirstTick.
  Tick suspect() const { return suspect_; }

  /// Takes the next time, and gives the earliest that it may be.
  Tick observe(Tick time, const Tolerance& tolerance) {
    if (suspect_ != kFirstTick && !tolerance.is_wild(suspect_, time)) latest_ = suspect_;
    const Tick threshold = tolerance.threshold(latest_);
    const bool wild = tolerance.is_wild(time, latest_);
    suspect_ = wild ? time : kFirstTick;
    if (!wild) latest_ = std::max(latest_, time);
    return threshold;
  }
  /// Takes a run of times, unless one may be late, wild or behind `waterline`.
  bool observe_all(const TimeSpread& times, const Tolerance& tolerance, Tick waterline);

 private:
  Tick latest_ = kFirstTick;
  Tick suspect_ = kFirstTick;
};

}  // namespace frun
