#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace frun {

/// Runs sets of independent tasks. The calling thread is one of the workers; the others sleep
/// between sets.
class WorkerPool {
 public:
  using Job = std::function<void(size_t task)>;

  /// Throws RunError if the system refuses a thread.
  explicit WorkerPool(size_t workers);
  ~WorkerPool() { dismiss_helpers(); }

  /// Calls `job` with each number below `tasks`, and returns when all calls have. Rethrows the
  /// first exception, after which no more tasks start.
  void run(size_t tasks, const Job& job);

 private:
  void dismiss_helpers();
  void serve();
  void take_tasks();

  std::mutex mutex_;
  std::condition_variable job_posted_;
  std::condition_variable helpers_done_;
  const Job* job_ = nullptr;
  size_t tasks_ = 0;
  std::atomic<size_t> next_task_ = 0;
  /// Helpers that may still join the job, and those working on it.
  size_t vacancies_ = 0;
  size_t busy_helpers_ = 0;
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace frun
