#include "core/runtime/input_queues.hpp"

#include <algorithm>
#include <utility>

namespace frun {
namespace {

size_t queued_size(const QueuedChunk& queued) {
  constexpr size_t kOverhead = 256;
  return queued.chunk.bytes.size() + queued.chunk.messages.size() * sizeof(InputChunk::Message) +
         kOverhead;
}

std::optional<uint64_t> if_gauged(uint64_t value) {
  return value == SourceGauge::kUnknown ? std::nullopt : std::optional(value);
}

}  // namespace

void InputQueues::Volume::add(const QueuedChunk& chunk, int sign) {
  chunks += sign;
  bytes += sign * chunk.chunk.bytes.size();
  records += sign * chunk.records;
}

void InputQueues::Queue::abandon() {
  abandoned = true;
  while (!chunks.empty()) pop();
  has_room.notify_one();
}

bool InputQueues::Queue::give_up() {
  if (std::exchange(holds, 0) == 0) return false;
  if (!limits.is_pipe || !has_begun) abandon();
  return true;
}

bool InputQueues::Queue::is_full() const {
  if (limits.positional ? !holds_step() : chunks.empty()) return false;
  if (log.reached < log.common_start) return false;  // No step would make room.
  if (chunks.back().is_ticket() && step_ends >= 2) return true;
  return bytes >= limits.max_bytes || waiting.records >= limits.max_records;
}

void InputQueues::Queue::push(QueuedChunk chunk) {
  bytes += queued_size(chunk);
  pushed.add(chunk, 1);
  waiting.add(chunk, 1);
  step_ends += chunk.ends_step ? 1 : 0;
  if (activity && chunk.decoder) activity->chunk_queued(chunk.partition());
  chunks.push_back(std::move(chunk));
}

QueuedChunk InputQueues::Queue::pop() {
  QueuedChunk chunk = std::move(chunks.front());
  chunks.pop_front();
  bytes -= queued_size(chunk);
  waiting.add(chunk, -1);
  step_ends -= chunk.ends_step ? 1 : 0;
  if (activity && chunk.decoder) activity->chunk_taken(chunk.partition());
  return chunk;
}

InputQueues::Share InputQueues::Queue::take_step(bool held) {
  Share share;
  steps_held = held ? steps_held + 1 : 0;
  while (!held && has_input()) {
    share.chunks.push_back(pop());
    if (share.chunks.back().ends_step && !limits.log) break;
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
    if (const auto log = limits[input].log) logs_[*log].push_back(&queues_[input]);
  }
}

void InputQueues::push(size_t input, QueuedChunk chunk) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[input];
  queue.has_room.wait(lock, [&] { return queue.abandoned || !queue.is_full(); });
  if (queue.abandoned) return;
  if (chunk.unfinished || queue.limits.log) return queue.unfinished.push_back(std::move(chunk));
  for (QueuedChunk& earlier : std::exchange(queue.unfinished, {})) queue.push(std::move(earlier));
  queue.push(std::move(chunk));
  has_news_ = has_news_ || queue.has_input();
  if (!queue.is_ready()) return;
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

void InputQueues::end(size_t input, bool by_itself) {
  {
    const std::lock_guard lock(mutex_);
    Queue& queue = queues_[input];
    queue.ended = true;
    queue.ended_by_itself = by_itself;
    if (queue.activity) queue.activity->end_all();
    align_logs();
  }
  wake();
}

void InputQueues::note_caught_up(size_t input) {
  {
    const std::lock_guard lock(mutex_);
    queues_[input].caught_up_at = queues_[input].pushed.chunks;
  }
  interrupt();
}

bool InputQueues::await_release(size_t input, bool before_turn, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[input];
  const auto is_released = [&] {
    return queue.abandoned || queue.holds == 0 || (before_turn && Hold{queue.holds} == Hold::Turn);
  };
  queue.has_begun = released_.wait(lock, stop, is_released) && !queue.abandoned;
  return queue.has_begun;
}

void InputQueues::set_hold(Queue& queue, Hold reason, bool applies) {
  if (holds_are_over_) return;
  const auto bit = static_cast<uint8_t>(reason);
  queue.holds = applies ? queue.holds | bit : queue.holds & ~bit;
  has_news_ = has_news_ || queue.has_input();
  changed_.notify_one();
  released_.notify_all();
}

void InputQueues::hold(size_t input, Hold reason, bool applies) {
  const std::lock_guard lock(mutex_);
  set_hold(queues_[input], reason, applies);
  align_logs();
}

void InputQueues::hold_all(Hold reason, bool applies) {
  const std::lock_guard lock(mutex_);
  for (Queue& queue : queues_) set_hold(queue, reason, applies);
  align_logs();
}

void InputQueues::give_up_held() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(holds_are_over_, true)) return;
  for (Queue& queue : queues_) has_news_ |= queue.give_up();
  released_.notify_all();
}

void InputQueues::give_up(size_t input) {
  const std::lock_guard lock(mutex_);
  has_news_ |= queues_[input].give_up();
  released_.notify_all();
}

InputQueues::Figures InputQueues::figures(size_t input) const {
  const std::lock_guard lock(mutex_);
  const Queue& queue = queues_[input];
  return {.pushed = queue.pushed,
          .waiting = queue.waiting,
          .paused = queue.is_held_by(Hold::Paused),
          .awaits_turn = queue.is_held_by(Hold::Turn),
          .caught_up = queue.caught_up_at &&
                       queue.pushed.chunks - queue.waiting.chunks >= *queue.caught_up_at,
          .ended = queue.ended_by_itself && queue.chunks.empty() && !queue.abandoned,
          .expected_bytes = if_gauged(queue.gauge.expected_bytes),
          .read_bytes = queue.gauge.read_bytes,
          .lag_records = if_gauged(queue.gauge.lag_records)};
}

bool InputQueues::has_backlog(size_t input) const {
  const std::lock_guard lock(mutex_);
  const Queue& queue = queues_[input];
  return !queue.chunks.empty() && (queue.holds == 0 || Hold{queue.holds} == Hold::Peers);
}

std::optional<std::vector<InputQueues::Share>> InputQueues::take(
    std::optional<Clock::time_point> deadline, const std::vector<std::optional<EventTime>>& times) {
  std::unique_lock lock(mutex_);
  const bool is_due = wait_for_step(lock, deadline);
  interrupted_ = false;
  if (!is_due) return std::nullopt;
  const std::vector<bool> held = ahead_of_others(times);
  std::vector<Share> shares;
  shares.reserve(queues_.size());
  has_news_ = false;
  for (const auto& [name, followers] : logs_) bound_step(followers);
  for (Queue& queue : queues_) {
    const size_t input = shares.size();
    shares.push_back(queue.take_step(held[input]));
    if (times[input] && !shares[input].chunks.empty())
      queue.time_before_step = times[input]->latest;
    has_news_ = has_news_ || queue.has_input();
  }
  align_logs();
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

bool InputQueues::wait_for_step(std::unique_lock<std::mutex>& lock,
                                std::optional<Clock::time_point> deadline) {
  const auto all_are_ready = [this] { return std::ranges::all_of(queues_, &Queue::is_ready); };
  while (true) {
    changed_.wait(lock, [&] { return interrupted_ || all_are_ready(); });
    if (!all_are_ready()) return false;
    if (has_news_) return true;
    std::optional<Clock::time_point> until = deadline;
    for (const Queue& queue : queues_) {
      const auto idle = queue.activity ? queue.activity->next_idle() : std::nullopt;
      if (idle) until = std::min(*idle, until.value_or(*idle));
    }
    if (until && Clock::now() >= *until) return true;
    if (interrupted_) return false;
    if (until) {
      changed_.wait_until(lock, *until);
    } else {
      changed_.wait(lock);
    }
  }
}

std::vector<bool> InputQueues::ahead_of_others(
    const std::vector<std::optional<EventTime>>& times) const {
  std::map<TypeId, Tick> slowest;
  for (size_t input = 0; input < queues_.size(); ++input) {
    const std::optional<EventTime>& time = times[input];
    if (!time || !queues_[input].has_input()) continue;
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
    ahead[input] = time && !shares_log(input) && queues_[input].has_input() &&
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

void InputQueues::interrupt() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(interrupted_, true)) return;
  }
  changed_.notify_one();
}

void InputQueues::abandon() {
  const std::lock_guard lock(mutex_);
  for (Queue& queue : queues_) {
    if (!queue.ended || !queue.chunks.empty()) queue.abandon();
  }
}

}  // namespace frun
