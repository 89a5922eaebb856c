#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string_view>

#include "core/connector/warning.hpp"

namespace frun {

/// The bound on options that give a time-out: a day.
inline constexpr int64_t kLongestTimeoutSecs = 86400;

/// Paces the attempts at something that fails for a while, and tells the user of them.
class Retry {
 public:
  using Clock = std::chrono::steady_clock;

  /// Gives up once attempts have failed for `patience`; without one, never.
  Retry(std::optional<std::chrono::seconds> patience, Warn warn);

  /// Notes a failed attempt. Warns of the first and then now and again, or throws a RunError
  /// once patience has run out.
  void failed(std::string_view cause);

  /// Sleeps, for `at_least` and for longer each time, but not past the end of patience.
  /// False if `stop` ended the sleep.
  bool back_off(const std::stop_token& stop, Clock::duration at_least = {});

  /// Notes progress, so that the next failure counts as a first one.
  void progressed();

 private:
  std::optional<std::chrono::seconds> patience_;
  Warn warn_;
  std::optional<Clock::time_point> failing_since_;
  std::optional<Clock::time_point> last_warning_;
  Clock::duration last_delay_{};
};

}  // namespace frun
