#pragma once

#include <chrono>
#include <cstdint>

#include "core/connector/descriptor.hpp"

namespace frun {

/// Releases records at a rate, a burst at a time. The first burst is due at once. After being held
/// up, it makes up for no more than a second.
class Pace {
 public:
  /// `rate` is in records a second, and neither it nor `burst` is zero.
  Pace(uint64_t rate, uint64_t burst, const std::stop_token& stop)
      : rate_(static_cast<double>(rate)), burst_(burst), waiter_(stop) {}

  /// Sleeps until record number `next` is due, and says how many are due from it on. Zero if the
  /// sleep was ended by a stop.
  uint64_t wait_for(uint64_t next);

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  double rate_;
  uint64_t burst_;
  Waiter waiter_;
  std::chrono::time_point<Clock, Seconds> start_ = Clock::now();
};

}  // namespace frun
