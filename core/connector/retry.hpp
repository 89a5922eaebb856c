#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>

#include "core/connector/warning.hpp"
#include "core/data/error.hpp"

namespace frun {

class Feed;
struct SinkContext;

/// The bound on options that give a time-out: a day.
inline constexpr int64_t kLongestTimeoutSecs = 86400;

/// A failure that a later attempt may not meet.
class TransientError : public RunError {
 public:
  explicit TransientError(const std::string& cause, std::chrono::milliseconds retry_after = {})
      : RunError(cause), retry_after_(retry_after) {}

  /// How long the other side has asked us to wait.
  std::chrono::milliseconds retry_after() const { return retry_after_; }

 private:
  std::chrono::milliseconds retry_after_;
};

/// How long to retry: `seconds` in a run that is meant to end, and otherwise for ever.
std::optional<std::chrono::seconds> retry_patience(bool once, int64_t seconds);

/// Paces the attempts at something that fails for a while, and tells the user of them.
class Retry {
 public:
  using Clock = std::chrono::steady_clock;

  /// Gives up once attempts have failed for `patience`; without one, never.
  Retry(std::optional<std::chrono::seconds> patience, Warn warn);
  /// For a source. `feed` must outlive this, and may give up sooner.
  Retry(std::optional<std::chrono::seconds> patience, Feed& feed);
  /// For a sink. What it holds must not be dropped at a stop, nor hold the stop up for ever: it
  /// then has 10 s more to succeed.
  Retry(std::optional<std::chrono::seconds> patience, const SinkContext& context);

  /// Also gives up once so many retries in a row have failed.
  void limit(uint64_t retries) { max_retries_ = retries; }

  /// Calls `attempt` until it returns without a TransientError. False if `stop` came first. A long
  /// attempt may call `progressed`.
  bool run(const std::function<void()>& attempt, const std::stop_token& stop = {});

  /// For a sink that opens: as `run`, but a stop makes the last failure a RunError.
  void establish(const std::function<void()>& attempt);
  /// For a sink: as `run`, but goes on after a stop.
  void deliver(const std::function<void()>& attempt);

  /// Notes a failed attempt. Warns of the first and then now and again, or throws a RunError
  /// once patience has run out.
  void failed(std::string_view cause);
  /// For a sink that waits without failing, and has got nowhere `since` then. Throws a RunError
  /// once its time after a stop has run out.
  void stalled(std::string_view cause, Clock::time_point since);

  /// Sleeps, for `at_least` and for longer each time, but not past the end of patience.
  /// False if `stop` ended the sleep.
  bool back_off(const std::stop_token& stop, Clock::duration at_least = {});

  /// Notes progress, so that the next failure counts as a first one.
  void progressed();

 private:
  std::optional<std::chrono::seconds> patience_;
  Warn warn_;
  Feed* feed_ = nullptr;
  std::stop_token sink_stop_;
  bool keeps_state_ = false;
  /// When that stop was first seen.
  std::optional<Clock::time_point> stopped_at_;
  std::optional<uint64_t> max_retries_;
  uint64_t failures_ = 0;
  std::optional<Clock::time_point> failing_since_;
  std::optional<Clock::time_point> last_warning_;
  Clock::duration last_delay_{};
};

}  // namespace frun
