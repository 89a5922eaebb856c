#include "core/connector/timestamp_text.hpp"

#include <random>

#include "tests/unit/formats/format_fixture.hpp"

namespace frun {
namespace {

TEST_CASE("remembering the minute changes no timestamp, read or written") {
  std::mt19937_64 random(1);
  TimestampReader reader;
  TimestampWriter writer;
  int64_t now = 0;
  for (unsigned i = 0; i < 20'000; ++i) {
    if (i % 50 == 0)
      now = kMinTimestamp + random() % (uint64_t{kMaxTimestamp} - kMinTimestamp) / (1 + i % 3);
    const int64_t unit = std::array{1, 1000, 1'000'000}[random() % 3];
    const int64_t value =
        std::min(kMaxTimestamp, (now + static_cast<int64_t>(random() % 90'000'000)) / unit * unit);
    std::array<char, kMaxScalarTextSize> room{};
    std::string text(room.data(), writer.write(room.data(), value));
    REQUIRE(text == std::string(room.data(), write_timestamp(room.data(), value)));

    if (i % 7 == 0) text += i % 2 == 0 ? "Z" : "+02:00";
    if (i % 3 == 0) text = damaged(text, "0569:.-+TZ ", i);
    int64_t read = 0;
    INFO(text);
    REQUIRE((reader.read(text, read) ? std::optional(read) : std::nullopt) ==
            parse_timestamp(text));
  }
}

}  // namespace
}  // namespace frun
