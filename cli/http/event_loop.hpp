#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "core/connector/descriptor.hpp"

namespace frun::http {

/// Runs tasks on one thread: when they are posted, when their time comes, or when a descriptor is
/// ready. Only `post` may be called from other threads.
class EventLoop {
 public:
  using Clock = std::chrono::steady_clock;
  using Task = std::function<void()>;
  class Timer;

  void post(Task task);
  /// `events` are those of `poll`.
  void watch(int descriptor, short events, Task task) {
    watched_[descriptor] = {events, std::move(task)};
  }
  void unwatch(int descriptor) { watched_.erase(descriptor); }

  /// Waits until there is something to run, or for `limit`, and runs all that there is.
  void turn(std::optional<Clock::duration> limit);

 private:
  using Schedule = std::multimap<Clock::time_point, Timer*>;

  struct Watch {
    short events = 0;
    Task task;
  };

  void run_posted();
  void run_timers();

  Wakeup wakeup_;
  std::map<int, Watch> watched_;
  Schedule schedule_;
  std::mutex mutex_;
  std::vector<Task> posted_;
};

/// Runs its task once for each `start`, unless it is started anew, cancelled or destroyed first.
class EventLoop::Timer {
 public:
  Timer(EventLoop& loop, Task task) : loop_(loop), task_(std::move(task)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void start(Clock::duration delay);
  void cancel();

 private:
  friend class EventLoop;

  EventLoop& loop_;
  Task task_;
  std::optional<Schedule::iterator> entry_;
};

}  // namespace frun::http
