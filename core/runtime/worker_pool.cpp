#include "core/runtime/worker_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/data/error.hpp"

namespace frun {

WorkerPool::WorkerPool(size_t workers) {
  try {
    for (size_t i = 1; i < workers; ++i) helpers_.emplace_back([this] { serve(); });
  } catch (const std::system_error& error) {
    dismiss_helpers();
    throw RunError(fmt::format("cannot start {} workers: {}\n  hint: ask for fewer with --workers",
                               workers, error.code().message()));
  }
}

void WorkerPool::dismiss_helpers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  job_posted_.notify_all();
}

void WorkerPool::run(size_t tasks, const Job& job) {
  if (tasks == 0) return;
  {
    const std::lock_guard lock(mutex_);
    job_ = &job;
    tasks_ = tasks;
    next_task_ = 0;
    vacancies_ = std::min(tasks - 1, helpers_.size());
  }
  job_posted_.notify_all();
  take_tasks();

  std::unique_lock lock(mutex_);
  vacancies_ = 0;
  helpers_done_.wait(lock, [this] { return busy_helpers_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void WorkerPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    job_posted_.wait(lock, [this] { return stopping_ || vacancies_ != 0; });
    if (stopping_) return;
    --vacancies_;
    ++busy_helpers_;
    lock.unlock();
    take_tasks();
    lock.lock();
    if (--busy_helpers_ == 0) helpers_done_.notify_one();
  }
}

void WorkerPool::take_tasks() {
  try {
    for (size_t task = next_task_++; task < tasks_; task = next_task_++) (*job_)(task);
  } catch (...) {
    next_task_ = tasks_;
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
}

}  // namespace frun
