#include "core/state/small_counts.hpp"

#include <doctest/doctest.h>

#include <array>
#include <random>

namespace frun {

TEST_CASE("small counts follow 64-bit counts into and out of one byte's range") {
  SmallCounts counts;
  std::array<std::byte, 3> bytes{};
  std::array<int64_t, 3> expected{};
  std::mt19937 random(1);
  for (int round = 0; round < 5'000; ++round) {
    const size_t i = random() % bytes.size();
    const int64_t near_limits = static_cast<int64_t>(random() % 261) - 130;
    const int64_t value = round % 7 == 0 ? near_limits * (int64_t{1} << 50) : near_limits;
    counts.add(&bytes[i], value - expected[i]);
    expected[i] = value;
    for (size_t each = 0; each < bytes.size(); ++each) {
      REQUIRE(counts.get(&bytes[each]) == expected[each]);
      REQUIRE((bytes[each] == std::byte{0}) == (expected[each] == 0));
    }
  }
}

}  // namespace frun
