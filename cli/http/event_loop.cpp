#include "cli/http/event_loop.hpp"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "core/data/error.hpp"

namespace frun::http {

void EventLoop::post(Task task) {
  std::unique_lock lock(mutex_);
  posted_.push_back(std::move(task));
  const bool is_first = posted_.size() == 1;
  lock.unlock();
  if (is_first) wakeup_.signal();
}

void EventLoop::turn(std::optional<Clock::duration> limit) {
  if (!schedule_.empty()) {
    const Clock::duration next = schedule_.begin()->first - Clock::now();
    limit = std::min(limit.value_or(next), next);
  }
  int64_t millis = -1;
  if (limit) {
    millis = std::clamp<int64_t>(ceil<std::chrono::milliseconds>(*limit).count(), 0, INT_MAX);
  }

  std::vector<pollfd> events{{wakeup_.descriptor(), POLLIN}};
  for (const auto& [descriptor, watch] : watched_) events.push_back({descriptor, watch.events});
  if (poll(events.data(), events.size(), static_cast<int>(millis)) < 0 && errno != EINTR) {
    throw_system_error("cannot wait for requests");
  }

  // Tasks are run from copies, because one may remove itself.
  for (const pollfd& event : events) {
    const auto watch = watched_.find(event.fd);
    if (event.revents != 0 && watch != watched_.end()) Task{watch->second.task}();
  }
  if (events.front().revents != 0) run_posted();
  run_timers();
}

void EventLoop::run_posted() {
  wakeup_.clear();
  std::vector<Task> tasks;
  {
    const std::lock_guard lock(mutex_);
    tasks.swap(posted_);
  }
  for (const Task& task : tasks) task();
}

void EventLoop::run_timers() {
  const Clock::time_point now = Clock::now();
  while (!schedule_.empty() && schedule_.begin()->first <= now) {
    Timer& timer = *schedule_.begin()->second;
    timer.cancel();
    Task{timer.task_}();
  }
}

void EventLoop::Timer::start(Clock::duration delay) {
  cancel();
  entry_ = loop_.schedule_.emplace(Clock::now() + delay, this);
}

void EventLoop::Timer::cancel() {
  if (entry_) loop_.schedule_.erase(*entry_);
  entry_.reset();
}

}  // namespace frun::http
