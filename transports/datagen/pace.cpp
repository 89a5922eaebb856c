#include "transports/datagen/pace.hpp"

#include <algorithm>

namespace frun {

uint64_t Pace::wait_for(uint64_t next) {
  constexpr Seconds kMostArrears(1);
  // Keeps a time-out within what `poll` takes.
  constexpr Seconds kLongestSleep = std::chrono::hours(24);

  const uint64_t in_burst = next % burst_;
  const Seconds due(static_cast<double>(next - in_burst) / rate_);
  Seconds early{};
  while ((early = start_ + due - Clock::now()) > Seconds::zero()) {
    const auto sleep = std::chrono::ceil<std::chrono::milliseconds>(std::min(early, kLongestSleep));
    if (waiter_.sleep(sleep) == Waiter::Woken::Stopped) return 0;
  }
  const Seconds arrears = std::min(-early, kMostArrears);
  start_ += -early - arrears;
  const uint64_t bursts = static_cast<uint64_t>(arrears.count() * rate_) / burst_ + 1;
  return bursts * burst_ - in_burst;
}

}  // namespace frun
