#include "core/runtime/worker_pool.hpp"

#include <doctest/doctest.h>
#include <pthread.h>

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

// ThreadSanitizer starts threads with attributes of its own, which ignore the default guard size.
#ifndef __SANITIZE_THREAD__
TEST_CASE("a pool whose later threads the system refuses lets the earlier ones go") {
  pthread_attr_t usual;
  pthread_attr_t vast;
  pthread_getattr_default_np(&usual);
  pthread_getattr_default_np(&vast);
  // The address space has room for only a few hundred such guards.
  pthread_attr_setguardsize(&vast, size_t{1} << 39);
  pthread_setattr_default_np(&vast);
  CHECK_THROWS_WITH(WorkerPool(1024), doctest::Contains("cannot start 1024 workers"));
  pthread_setattr_default_np(&usual);
}
#endif

}  // namespace frun
