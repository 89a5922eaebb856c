#include "core/runtime/partition_activity.hpp"

#include <algorithm>

namespace frun {

void PartitionActivity::chunk_queued(int32_t partition) {
  Partition& state = partitions_[partition];
  ++state.queued;
  state.idle_from = Clock::time_point::max();
}

void PartitionActivity::report(Progress progress, int32_t partition, Clock::time_point now) {
  Clock::time_point& idle_from = partitions_[partition].idle_from;
  idle_from = progress == Progress::Behind
                  ? Clock::time_point::max()
                  : std::min(idle_from, progress == Progress::Ended ? now : now + timeout_);
}

void PartitionActivity::end_all() {
  for (auto& [number, state] : partitions_) state.idle_from = {};
}

std::vector<int32_t> PartitionActivity::active(Clock::time_point now) {
  std::vector<int32_t> active;
  for (auto& [number, state] : partitions_) {
    state.was_active = state.queued != 0 || now < state.idle_from;
    if (state.was_active) active.push_back(number);
  }
  return active;
}

std::optional<PartitionActivity::Clock::time_point> PartitionActivity::next_idle() const {
  Clock::time_point first = Clock::time_point::max();
  for (const auto& [number, state] : partitions_) {
    if (state.was_active && state.queued == 0) first = std::min(first, state.idle_from);
  }
  return first == Clock::time_point::max() ? std::nullopt : std::optional(first);
}

}  // namespace frun
