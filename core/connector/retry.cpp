#include "core/connector/retry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "core/data/error.hpp"

namespace frun {
namespace {

constexpr Retry::Clock::duration kFirstRetryDelay = std::chrono::milliseconds(50);
constexpr Retry::Clock::duration kLongestRetryDelay = std::chrono::seconds(5);
constexpr Retry::Clock::duration kRetryWarningInterval = std::chrono::seconds(10);

}  // namespace

Retry::Retry(std::optional<std::chrono::seconds> patience, Warn warn)
    : patience_(patience), warn_(std::move(warn)) {}

void Retry::failed(std::string_view cause) {
  const Clock::time_point now = Clock::now();
  if (!failing_since_) failing_since_ = now;
  if (patience_ && now - *failing_since_ >= *patience_) {
    throw RunError(fmt::format("{}; gave up after {} s", cause, patience_->count()));
  }
  if (last_warning_ && now - *last_warning_ < kRetryWarningInterval) return;
  last_warning_ = now;
  warn_(fmt::format("{}; retrying", cause));
}

bool Retry::back_off(const std::stop_token& stop, Clock::duration at_least) {
  last_delay_ = std::clamp(2 * last_delay_, kFirstRetryDelay, kLongestRetryDelay);
  Clock::time_point until = Clock::now() + std::max(last_delay_, at_least);
  if (patience_ && failing_since_) until = std::min(until, *failing_since_ + *patience_);

  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, until, [] { return false; });
  return !stop.stop_requested();
}

void Retry::progressed() {
  failing_since_.reset();
  last_delay_ = {};
}

}  // namespace frun
