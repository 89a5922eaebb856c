#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

namespace frun {

/// Turns the first SIGINT, SIGTERM or SIGHUP into a request to stop, and ends the process on the
/// second, unless that is SIGHUP.
/// Must be made before any other thread, so that all inherit the blocked signals.
class SignalWatcher {
 public:
  SignalWatcher();
  ~SignalWatcher();

  std::stop_token token() const { return stop_.get_token(); }
  /// The signal that asked to stop, or 0.
  int received() const { return received_; }

 private:
  void watch();

  std::stop_source stop_;
  std::atomic<int> received_ = 0;
  std::atomic<bool> finished_ = false;
  std::thread thread_;
};

}  // namespace frun
