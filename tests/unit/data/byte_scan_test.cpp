#include "core/data/byte_scan.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <string>

namespace frun {
namespace {

TEST_CASE("needles are found and bytes counted as the standard library does, at every size") {
  std::mt19937 random(1);
  const auto letters = [&](size_t size) {
    std::string text(size, 'a');
    std::ranges::generate(text, [&] { return "aab\0"[random() % 4]; });
    return text;
  };
  for (size_t i = 0; i < 3000; ++i) {
    const std::string text = letters(i % 200);
    const std::string needle = letters(1 + i % 3);
    Occurrences found(text, needle);
    for (size_t at = text.find(needle); at != text.npos;
         at = text.find(needle, at + needle.size())) {
      REQUIRE(found.next() == at);
    }
    REQUIRE(found.next() == text.size());
    REQUIRE(Occurrences(text, "").next() == text.size());
    REQUIRE(count_bytes(text, ByteIs{needle[0]}) ==
            static_cast<size_t>(std::ranges::count(text, needle[0])));
  }
}

}  // namespace
}  // namespace frun
