#include "core/runtime/input_queues.hpp"

#include <algorithm>

namespace frun {
namespace {

/// An endless input whose time hardly moves must not keep the others from being read.
constexpr size_t kMaxStepsHeld = 1024;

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

QueuedChunk InputQueues::Queue::pop() {
  QueuedChunk chunk = std::move(chunks.front());
  chunks.pop_front();
  bytes -= queued_size(chunk);
  records -= chunk.records;
  step_ends -= chunk.ends_step ? 1 : 0;
  if (activity && chunk.decoder) activity->chunk_taken(chunk.partition());
  return chunk;
}

InputQueues::Share InputQueues::Queue::take_step(bool held) {
  Share share;
  steps_held = held ? steps_held + 1 : 0;
  while (!held && !chunks.empty() && (share.chunks.empty() || !share.chunks.back().ends_step)) {
    share.chunks.push_back(pop());
  }
  if (activity) share.active_partitions = activity->active(Clock::now());
  share.last = ended && chunks.empty();
  if (!share.chunks.empty()) has_room.notify_one();
  return share;
}

InputQueues::InputQueues(const std::vector<Limits>& limits) : queues_(limits.size()) {
  for (size_t input = 0; input < limits.size(); ++input) {
    queues_[input].limits = limits[input];
    if (const auto timeout = limits[input].idle_timeout) queues_[input].activity.emplace(*timeout);
  }
}

void InputQueues::push(size_t input, QueuedChunk chunk) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[input];
  queue.has_room.wait(lock, [&] { return abandoned_ || !queue.is_full(); });
  if (abandoned_) return;
  queue.bytes += queued_size(chunk);
  queue.records += chunk.records;
  queue.step_ends += chunk.ends_step ? 1 : 0;
  if (queue.activity && chunk.decoder) queue.activity->chunk_queued(chunk.partition());
  queue.chunks.push_back(std::move(chunk));
  has_news_ = true;
  if (queue.limits.positional && !queue.holds_step()) return;
  lock.unlock();
  changed_.notify_one();
}

void InputQueues::report(size_t input, Progress progress, int32_t partition) {
  {
    const std::lock_guard lock(mutex_);
    std::optional<PartitionActivity>& activity = queues_[input].activity;
    if (activity) activity->report(progress, partition, Clock::now());
  }
  changed_.notify_one();
}

void InputQueues::end(size_t input) {
  {
    const std::lock_guard lock(mutex_);
    Queue& queue = queues_[input];
    queue.ended = true;
    if (queue.activity) queue.activity->end_all();
  }
  wake();
}

std::vector<InputQueues::Share> InputQueues::take(
    std::optional<Clock::time_point> deadline, const std::vector<std::optional<EventTime>>& times) {
  std::unique_lock lock(mutex_);
  wait_for_step(lock, deadline);
  const std::vector<bool> held = ahead_of_others(times);
  std::vector<Share> shares;
  shares.reserve(queues_.size());
  has_news_ = false;
  for (Queue& queue : queues_) {
    const size_t input = shares.size();
    shares.push_back(queue.take_step(held[input]));
    if (times[input] && !shares[input].chunks.empty())
      queue.time_before_step = times[input]->latest;
    has_news_ = has_news_ || !queue.chunks.empty();
  }
  return shares;
}

std::optional<QueuedChunk> InputQueues::take_chunk(size_t input) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[input];
  changed_.wait(lock, [&] { return queue.ended || !queue.chunks.empty(); });
  if (queue.chunks.empty()) return std::nullopt;
  queue.has_room.notify_one();
  return queue.pop();
}

void InputQueues::wait_for_step(std::unique_lock<std::mutex>& lock,
                                std::optional<Clock::time_point> deadline) {
  const auto is_ready = [](const Queue& queue) {
    return !queue.limits.positional || queue.ended || queue.holds_step();
  };
  while (true) {
    changed_.wait(lock, [&] { return std::ranges::all_of(queues_, is_ready); });
    if (has_news_) return;
    std::optional<Clock::time_point> until = deadline;
    for (const Queue& queue : queues_) {
      const auto idle = queue.activity ? queue.activity->next_idle() : std::nullopt;
      if (idle) until = std::min(*idle, until.value_or(*idle));
    }
    if (!until) {
      changed_.wait(lock);
    } else if (changed_.wait_until(lock, *until) == std::cv_status::timeout) {
      return;
    }
  }
}

std::vector<bool> InputQueues::ahead_of_others(
    const std::vector<std::optional<EventTime>>& times) const {
  std::map<TypeId, Tick> slowest;
  for (size_t input = 0; input < queues_.size(); ++input) {
    const std::optional<EventTime>& time = times[input];
    if (!time || queues_[input].chunks.empty()) continue;
    const Tick before = queues_[input].time_before_step;
    // Half of what its last step advanced it: an input that is less far ahead is level with it.
    const Tick stride = before == kFirstTick ? 0 : std::max<Tick>(time->latest / 2 - before / 2, 0);
    const Tick next = std::min(time->latest, kLastTick - stride) + stride;
    Tick& tick = slowest.try_emplace(time->kind, next).first->second;
    tick = std::min(tick, next);
  }
  std::vector<bool> ahead(queues_.size());
  for (size_t input = 0; input < queues_.size(); ++input) {
    const std::optional<EventTime>& time = times[input];
    ahead[input] = time && !queues_[input].chunks.empty() &&
                   queues_[input].steps_held < kMaxStepsHeld && time->latest > slowest[time->kind];
  }
  return ahead;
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
