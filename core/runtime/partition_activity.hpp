#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "core/connector/source.hpp"

namespace frun {

/// Knows which partitions of one input are idle: they have no chunk in the queue, and have ended,
/// or have been at their end for a time-out.
class PartitionActivity {
 public:
  using Clock = std::chrono::steady_clock;

  explicit PartitionActivity(Clock::duration timeout) : timeout_(timeout) {}

  void chunk_queued(int32_t partition);
  void chunk_taken(int32_t partition) { --partitions_[partition].queued; }
  void report(Progress progress, int32_t partition, Clock::time_point now);
  void end_all();

  /// The partitions that are not idle.
  std::vector<int32_t> active(Clock::time_point now);
  /// When the first of those that `active` last gave turns idle, if nothing more comes.
  std::optional<Clock::time_point> next_idle() const;

 private:
  struct Partition {
    size_t queued = 0;
    Clock::time_point idle_from = Clock::time_point::max();
    bool was_active = true;
  };

  Clock::duration timeout_;
  std::map<int32_t, Partition> partitions_{{0, {}}};
};

}  // namespace frun
