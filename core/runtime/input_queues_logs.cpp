// The part of InputQueues that keeps the inputs of one log level with each other.

#include <algorithm>
#include <utility>

#include "core/runtime/input_queues.hpp"

namespace frun {

void InputQueues::reach(size_t input, LogPlace place) {
  const std::lock_guard lock(mutex_);
  Queue& queue = queues_[input];
  if (queue.abandoned) return;
  queue.log.reached = std::max(queue.log.reached, place.number);
  if (place.is_start) queue.log.start = place.number;
  for (QueuedChunk& chunk : std::exchange(queue.unfinished, {})) {
    chunk.log_place = queue.log.reached;
    queue.push(std::move(chunk));
  }
  align(logs_.at(*queue.limits.log));
  if (has_news_) changed_.notify_one();
}

void InputQueues::align_logs() {
  for (const auto& [name, followers] : logs_) align(followers);
}

void InputQueues::align(const Followers& followers) {
  uint64_t start = 0;
  uint64_t reached = ~uint64_t{0};
  uint64_t last = ~uint64_t{0};
  for (const Queue* queue : followers) {
    if (!queue->is_awaited()) continue;
    start = std::max(start, queue->log.start);
    reached = std::min(reached, queue->log.reached);
    if (queue->ended) last = std::min(last, queue->log.reached);
  }
  for (Queue* queue : followers) {
    if (!queue->is_awaited()) continue;
    if (std::exchange(queue->log.common_start, start) != start) queue->has_room.notify_one();
    queue->log.bound = reached < start ? 0 : reached;
    // What lies beyond the end of another input is left for the next run.
    if (last < start || (!queue->chunks.empty() && queue->chunks.front().log_place > last)) {
      queue->abandon();
      has_news_ = true;
    }
    has_news_ = has_news_ || queue->has_input();
  }
}

void InputQueues::bound_step(const Followers& followers) {
  uint64_t end = ~uint64_t{0};
  for (const Queue* queue : followers) {
    if (!queue->is_awaited()) continue;
    const auto last = std::ranges::find_if(queue->chunks, [&](const QueuedChunk& chunk) {
      return chunk.ends_step || chunk.log_place >= queue->log.bound;
    });
    if (last == queue->chunks.end()) continue;
    end = std::min(end, std::max(last->log_place, queue->log.common_start));
  }
  for (Queue* queue : followers) queue->log.bound = std::min(queue->log.bound, end);
}

}  // namespace frun
