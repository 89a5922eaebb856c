#include "core/connector/retry.hpp"

#include <doctest/doctest.h>

#include <string>
#include <thread>
#include <vector>

#include "core/connector/sink.hpp"
#include "core/data/error.hpp"

namespace frun {
namespace {

TEST_CASE("a burst of failures gives one warning") {
  std::vector<std::string> warnings;
  Retry retry(std::nullopt, [&](std::string_view text) { warnings.emplace_back(text); });
  for (int i = 0; i < 100; ++i) retry.failed("no route");
  CHECK(warnings == std::vector<std::string>{"no route; retrying"});
}

TEST_CASE("retries end with their cause when patience has run out") {
  Retry retry(std::chrono::seconds(0), [](std::string_view) { FAIL("warned"); });
  CHECK_THROWS_WITH_AS(retry.failed("no route"), "no route; gave up after 0 s", RunError);
}

TEST_CASE("a limit counts the retries since the last progress") {
  Retry retry(std::nullopt, [](std::string_view) {});
  retry.limit(2);
  retry.failed("no route");
  retry.progressed();
  retry.failed("no route");
  retry.failed("no route");
  CHECK_THROWS_WITH_AS(retry.failed("no route"), "no route; gave up after 2 retries", RunError);
}

TEST_CASE("a stop ends the pause between attempts") {
  Retry retry(std::nullopt, [](std::string_view) {});
  std::stop_source stop;
  CHECK(retry.back_off(stop.get_token()));
  const std::jthread stopper([&] { stop.request_stop(); });
  CHECK_FALSE(retry.back_off(stop.get_token(), std::chrono::hours(24)));
}

TEST_CASE("a sink's time to give up starts only with the stop") {
  const std::stop_source stop;
  Retry retry(std::nullopt, SinkContext{.stop = stop.get_token()});
  const Retry::Clock::time_point long_ago = Retry::Clock::now() - std::chrono::hours(1);
  CHECK_NOTHROW(retry.stalled("no route", long_ago));
  stop.request_stop();
  CHECK_NOTHROW(retry.stalled("no route", long_ago));
}

}  // namespace
}  // namespace frun
