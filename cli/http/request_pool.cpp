#include "cli/http/request_pool.hpp"

namespace frun::http {

void RequestPool::submit(Reply reply, Work work) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() >= idle_threads_ && threads_.size() < max_threads_) {
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    ++idle_threads_;
  }
  queue_.emplace_back(std::move(reply), std::move(work));
  submitted_.notify_one();
}

void RequestPool::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (submitted_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
    auto [reply, work] = std::move(queue_.front());
    queue_.pop_front();
    --idle_threads_;
    lock.unlock();
    try {
      reply(work());
    } catch (const std::exception&) {
      reply(current_failure());
    }
    lock.lock();
    ++idle_threads_;
  }
}

}  // namespace frun::http
