#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "cli/http/message.hpp"

namespace frun::http {

/// Threads for requests whose work blocks. They start on demand, and take requests in order. The
/// destructor waits for the work under way, and drops the rest.
class RequestPool {
 public:
  /// May throw what a Handler may.
  using Work = std::function<Response()>;

  explicit RequestPool(size_t max_threads) : max_threads_(max_threads) {}

  /// For one thread only.
  void submit(Reply reply, Work work);

 private:
  void serve(const std::stop_token& stop);

  size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::deque<std::pair<Reply, Work>> queue_;
  size_t idle_threads_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace frun::http
