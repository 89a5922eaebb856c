#include "core/runtime/input_queues.hpp"

#include <algorithm>

namespace frun {
namespace {

size_t queued_size(const QueuedChunk& queued) {
  constexpr size_t kOverhead = 256;
  return queued.chunk.bytes.size() + queued.chunk.messages.size() * sizeof(InputChunk::Message) +
         kOverhead;
}

}  // namespace

bool InputQueues::Queue::is_full() const {
  if (limits.positional ? !holds_step() : chunks.empty()) return false;
  if (chunks.back().is_ticket() && step_ends >= 2) return true;
  return bytes >= limits.max_bytes || records >= limits.max_records;
}

InputQueues::Share InputQueues::Queue::take_step() {
  Share share;
  while (!chunks.empty() && (share.chunks.empty() || !share.chunks.back().ends_step)) {
    const QueuedChunk& chunk = share.chunks.emplace_back(std::move(chunks.front()));
    chunks.pop_front();
    bytes -= queued_size(chunk);
    records -= chunk.records;
    step_ends -= chunk.ends_step ? 1 : 0;
  }
  share.last = ended && chunks.empty();
  if (!share.chunks.empty()) has_room.notify_one();
  return share;
}

InputQueues::InputQueues(const std::vector<Limits>& limits) : queues_(limits.size()) {
  for (size_t input = 0; input < limits.size(); ++input) queues_[input].limits = limits[input];
}

void InputQueues::push(size_t input, QueuedChunk chunk) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[input];
  queue.has_room.wait(lock, [&] { return abandoned_ || !queue.is_full(); });
  if (abandoned_) return;
  queue.bytes += queued_size(chunk);
  queue.records += chunk.records;
  queue.step_ends += chunk.ends_step ? 1 : 0;
  queue.chunks.push_back(std::move(chunk));
  has_news_ = true;
  if (queue.limits.positional && !queue.holds_step()) return;
  lock.unlock();
  changed_.notify_one();
}

void InputQueues::end(size_t input) {
  {
    const std::lock_guard lock(mutex_);
    queues_[input].ended = true;
  }
  wake();
}

std::vector<InputQueues::Share> InputQueues::take(bool even_nothing) {
  const auto is_ready = [](const Queue& queue) {
    return !queue.limits.positional || queue.ended || queue.holds_step();
  };
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return (even_nothing || has_news_) && std::all_of(queues_.begin(), queues_.end(), is_ready);
  });
  std::vector<Share> shares;
  shares.reserve(queues_.size());
  has_news_ = false;
  for (Queue& queue : queues_) {
    shares.push_back(queue.take_step());
    has_news_ = has_news_ || !queue.chunks.empty();
  }
  return shares;
}

void InputQueues::wake() {
  {
    const std::lock_guard lock(mutex_);
    has_news_ = true;
  }
  changed_.notify_one();
}

void InputQueues::abandon() {
  const std::lock_guard lock(mutex_);
  abandoned_ = true;
  for (Queue& queue : queues_) queue.has_room.notify_one();
}

}  // namespace frun
