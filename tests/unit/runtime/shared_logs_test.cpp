#include <doctest/doctest.h>

#include "core/runtime/input_queues.hpp"

namespace frun {
namespace {

/// For each input, the places of the chunks that a step takes.
using TakenPlaces = std::vector<std::vector<uint64_t>>;

/// Two inputs of one log.
struct SharedLog {
  explicit SharedLog(size_t max_bytes = size_t{1} << 20)
      : queues({2, {.max_bytes = max_bytes, .max_records = Framer::kNoLimit, .log = 0}}) {}

  void give(size_t input, LogPlace place, bool ends_step = false) {
    queues.push(input, {.ends_step = ends_step});
    queues.reach(input, place);
  }

  TakenPlaces step() {
    TakenPlaces places;
    const auto shares = queues.take(InputQueues::Clock::now(), {{}, {}});
    is_over = true;
    for (const InputQueues::Share& share : *shares) {
      places.emplace_back();
      for (const QueuedChunk& chunk : share.chunks) places.back().push_back(chunk.log_place);
      is_over = is_over && share.last;
    }
    return places;
  }

  InputQueues queues;
  bool is_over = false;
};

TEST_CASE("a step goes only as far in a log as all its inputs have come") {
  SharedLog log;
  log.give(0, {10});
  log.give(0, {20});
  CHECK(log.step() == TakenPlaces{{}, {}});
  log.give(1, {10});
  CHECK(log.step() == TakenPlaces{{10}, {10}});
  log.queues.reach(1, {25});
  CHECK(log.step() == TakenPlaces{{20}, {}});
}

TEST_CASE("the first input of a log to fill a step ends it for all") {
  SharedLog log;
  for (const uint64_t place : {10, 20, 30}) {
    log.give(0, {place});
    log.give(1, {place}, place == 20);
  }
  CHECK(log.step() == TakenPlaces{{10, 20}, {10, 20}});
  CHECK(log.step() == TakenPlaces{{30}, {30}});
}

TEST_CASE("the first step of a log reaches the last start, though a queue is full before") {
  SharedLog log(1);
  log.give(0, {10, true}, true);
  log.give(1, {30, true}, true);
  log.give(0, {20}, true);
  CHECK(log.step() == TakenPlaces{{}, {}});
  log.give(0, {40});
  CHECK(log.step() == TakenPlaces{{10, 20}, {30}});
}

TEST_CASE("a paused input of a log holds no other back, and then catches up first") {
  SharedLog log;
  log.give(0, {20});
  log.queues.hold(1, InputQueues::Hold::Paused, true);
  CHECK(log.step() == TakenPlaces{{20}, {}});
  log.queues.hold(1, InputQueues::Hold::Paused, false);
  log.give(0, {30});
  log.give(1, {10});
  CHECK(log.step() == TakenPlaces{{}, {10}});
}

TEST_CASE("what lies beyond the end of another input of its log is dropped") {
  SharedLog log;
  log.give(0, {10});
  log.give(0, {20});
  log.give(1, {10});
  log.queues.end(1, false);
  CHECK(log.step() == TakenPlaces{{10}, {10}});
  log.give(0, {30});
  log.queues.end(0, false);
  CHECK(log.step() == TakenPlaces{{}, {}});
  CHECK(log.is_over);
}

TEST_CASE("no start of a log is taken if an input ends before the last one") {
  SharedLog log;
  log.give(0, {10, true});
  log.queues.end(0, false);
  log.give(1, {30, true});
  log.queues.end(1, false);
  CHECK(log.step() == TakenPlaces{{}, {}});
  CHECK(log.is_over);
}

}  // namespace
}  // namespace frun
