#include "core/connector/retry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "core/connector/sink.hpp"
#include "core/connector/source.hpp"

namespace frun {
namespace {

constexpr Retry::Clock::duration kFirstRetryDelay = std::chrono::milliseconds(50);
constexpr Retry::Clock::duration kLongestRetryDelay = std::chrono::seconds(5);
constexpr Retry::Clock::duration kRetryWarningInterval = std::chrono::seconds(10);
constexpr std::chrono::seconds kPatienceAfterStop{10};

}  // namespace

std::optional<std::chrono::seconds> retry_patience(bool once, int64_t seconds) {
  return once ? std::optional(std::chrono::seconds(seconds)) : std::nullopt;
}

Retry::Retry(std::optional<std::chrono::seconds> patience, Warn warn)
    : patience_(patience), warn_(std::move(warn)) {}

Retry::Retry(std::optional<std::chrono::seconds> patience, Feed& feed)
    : patience_(patience), warn_(std::bind_front(&Feed::warn, &feed)), feed_(&feed) {}

Retry::Retry(std::optional<std::chrono::seconds> patience, const SinkContext& context)
    : patience_(patience),
      warn_(context.warn),
      sink_stop_(context.stop),
      keeps_state_(context.recovery.has_value()) {}

bool Retry::run(const std::function<void()>& attempt, const std::stop_token& stop) {
  while (true) {
    try {
      attempt();
      progressed();
      return true;
    } catch (const TransientError& error) {
      if (stop.stop_requested()) return false;
      failed(error.what());
      if (!back_off(stop, error.retry_after())) return false;
    }
  }
}

void Retry::establish(const std::function<void()>& attempt) {
  std::string cause;
  const auto noting_cause = [&] {
    try {
      attempt();
    } catch (const TransientError& error) {
      cause = error.what();
      throw;
    }
  };
  if (!run(noting_cause, sink_stop_)) throw RunError(cause);
}

void Retry::deliver(const std::function<void()>& attempt) {
  if (run(attempt, sink_stop_)) return;
  if (!stopped_at_) stopped_at_ = Clock::now();
  if (!failing_since_) failing_since_ = Clock::now();
  last_delay_ = {};
  run(attempt);
}

void Retry::failed(std::string_view cause) {
  if (feed_ != nullptr) feed_->attempt_failed(cause);
  const Clock::time_point now = Clock::now();
  if (!failing_since_) failing_since_ = now;
  if (patience_ && now - *failing_since_ >= *patience_) {
    throw RunError(fmt::format("{}; gave up after {} s", cause, patience_->count()));
  }
  if (max_retries_ && failures_++ == *max_retries_) {
    throw RunError(fmt::format("{}; gave up after {} retries", cause, *max_retries_));
  }
  stalled(cause, *failing_since_);
  if (last_warning_ && now - *last_warning_ < kRetryWarningInterval) return;
  last_warning_ = now;
  warn_(fmt::format("{}; retrying", cause));
}

void Retry::stalled(std::string_view cause, Clock::time_point since) {
  if (!sink_stop_.stop_requested()) return;
  if (!stopped_at_) stopped_at_ = Clock::now();
  if (Clock::now() - std::max(since, *stopped_at_) < kPatienceAfterStop) return;
  throw RunError(
      fmt::format("{}; gave up {} s after the stop{}", cause, kPatienceAfterStop.count(),
                  keeps_state_ ? "\n  hint: nothing is lost; the next run delivers the rest" : ""));
}

bool Retry::back_off(const std::stop_token& stop, Clock::duration at_least) {
  last_delay_ = std::clamp(2 * last_delay_, kFirstRetryDelay, kLongestRetryDelay);
  Clock::time_point until = Clock::now() + std::max(last_delay_, at_least);
  if (patience_ && failing_since_) until = std::min(until, *failing_since_ + *patience_);
  if (stopped_at_ && failing_since_) {
    until = std::min(until, std::max(*failing_since_, *stopped_at_) + kPatienceAfterStop);
  }

  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, until, [] { return false; });
  return !stop.stop_requested();
}

void Retry::progressed() {
  failing_since_.reset();
  failures_ = 0;
  last_delay_ = {};
}

}  // namespace frun
