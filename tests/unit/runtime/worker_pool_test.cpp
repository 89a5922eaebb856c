#include "core/runtime/worker_pool.hpp"

#include <doctest/doctest.h>

#include <stdexcept>

namespace frun {

TEST_CASE("the pool runs each task once, and goes on after one throws") {
  WorkerPool pool(4);
  for (size_t tasks = 0; tasks < 200; ++tasks) {
    std::vector<int> runs(tasks);
    pool.run(tasks, [&](size_t task) { ++runs[task]; });
    REQUIRE(runs == std::vector<int>(tasks, 1));
    if (tasks != 100) continue;
    CHECK_THROWS_WITH(pool.run(tasks, [](size_t) { throw std::runtime_error("lost"); }), "lost");
  }
}

}  // namespace frun
