#pragma once

#include <exception>
#include <mutex>
#include <stop_token>
#include <string>

#include "core/data/error.hpp"

namespace frun {

/// Why a run is ending early. Whatever asks for that stops the sources; the step loop then
/// delivers what they have read.
///
/// Threads: any.
class Shutdown {
 public:
  void request() { stop_.request_stop(); }
  /// Keeps the first failure, which the run ends with.
  void fail(std::exception_ptr failure) {
    {
      const std::lock_guard lock(mutex_);
      if (!failure_) failure_ = std::move(failure);
    }
    request();
  }

  bool requested() const { return stop_.stop_requested(); }
  std::stop_token token() const { return stop_.get_token(); }
  std::exception_ptr failure() {
    const std::lock_guard lock(mutex_);
    return failure_;
  }

 private:
  std::stop_source stop_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

/// Runs `action`, and puts the connector's name before the message of a RunError.
template <class Action>
void naming_connector(const std::string& name, Action action) {
  try {
    action();
  } catch (const RunError& error) {
    throw RunError("connector " + name + ": " + error.what());
  }
}

}  // namespace frun
