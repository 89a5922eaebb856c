#include "core/data/state_heap.hpp"

#include <doctest/doctest.h>

#include <string>

namespace frun {

TEST_CASE("a released string stays readable until it is reclaimed, and is then reused") {
  StateHeap heap;
  const std::string first(40, 'a');
  const std::string second(40, 'b');
  const StringRef released = heap.copy(StringRef(first));
  heap.release(released);
  CHECK(heap.copy(StringRef(second)).view() == second);
  CHECK(released.view() == first);
  heap.reclaim(0);
  CHECK(released.view() == first);
  heap.reclaim(1);
  CHECK(static_cast<const void*>(heap.copy(StringRef(second)).data()) == released.data());
}

TEST_CASE("blocks of every size keep their bytes through reuse") {
  StateHeap heap;
  for (int round = 0; round < 2; ++round) {
    std::vector<std::pair<std::string, StringRef>> kept;
    for (size_t size = 13 + round; size < (size_t{5} << 20); size += 1 + size / 17) {
      std::string text(size, static_cast<char>(size));
      const StringRef copy = heap.copy(StringRef(text));
      kept.emplace_back(std::move(text), copy);
    }
    for (const auto& [text, copy] : kept) {
      REQUIRE((copy.view() == text));
      heap.release(copy);
    }
    heap.reclaim(round + 1);
  }
}

}  // namespace frun
