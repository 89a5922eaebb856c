#include <doctest/doctest.h>

#include <ctime>
#include <random>

#include "core/data/calendar.hpp"
#include "core/data/text.hpp"

namespace frun {
namespace {

std::string reread(const DataType& type, std::string_view text) {
  const std::optional<Value> value = parse_value(type, text);
  return value ? format_value(type, *value) : "rejected";
}

std::string libc_text(const char* format, time_t seconds) {
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::string text(64, '\0');
  text.resize(std::strftime(text.data(), text.size(), format, &parts));
  return text;
}

TEST_CASE("timestamps and the calendar agree with the C library") {
  std::mt19937_64 random(4);
  for (int i = 0; i < 20'000; ++i) {
    const time_t seconds = static_cast<time_t>(random() % 280'000'000'000) - 30'000'000'000;
    const std::string text = libc_text("%F %T", seconds);
    REQUIRE(format_value({TypeId::Timestamp}, seconds * kMicrosPerSecond) == text);
    REQUIRE(parse_timestamp(text + ".25") == seconds * kMicrosPerSecond + 250'000);
    REQUIRE(parse_timestamp(" " + text) == seconds * kMicrosPerSecond);
    const int64_t days = floor_div(seconds, 86'400);
    REQUIRE(parse_date(text.substr(0, 10)) == days);
    REQUIRE(day_of_year(days) == std::stoi(libc_text("%j", seconds)));
    REQUIRE(day_of_week(days) == std::stoi(libc_text("%w", seconds)));
    REQUIRE(iso_week(days).year * 100 + iso_week(days).week ==
            std::stoi(libc_text("%G%V", seconds)));
  }
}

TEST_CASE("timestamps of the whole range read back") {
  std::mt19937_64 random(5);
  std::uniform_int_distribution<int64_t> any(kMinTimestamp, kMaxTimestamp);
  for (int i = 0; i < 5000; ++i) {
    const int64_t value = any(random) >> (i % 12);
    REQUIRE(parse_timestamp(format_value({TypeId::Timestamp}, value)) == value);
  }
  CHECK(format_value({TypeId::Timestamp}, kMaxTimestamp) == "+262142-12-31 23:59:59.999999");
  CHECK(format_value({TypeId::Timestamp}, int64_t{-1000}) == "1969-12-31 23:59:59.999");
}

TEST_CASE("timestamps take lenient forms") {
  const DataType type{TypeId::Timestamp};
  CHECK(reread(type, "2024-02-29") == "2024-02-29 00:00:00");
  CHECK(reread(type, "2024-02-29 23:59:59") == "2024-02-29 23:59:59");
  CHECK(reread(type, "0000-01-01 00:00:00") == "0000-01-01 00:00:00");
  CHECK(reread(type, "2024-2-5 1:02") == "2024-02-05 01:02:00");
  CHECK(reread(type, "2024-02-25T12:12:33.5Z") == "2024-02-25 12:12:33.500");
  CHECK(reread(type, "2024-02-25 12:12:33.123456789") == "2024-02-25 12:12:33.123456");
  CHECK(reread(type, "2024-02-25T00:12:33+05:30") == "2024-02-24 18:42:33");
  CHECK(reread(type, "2024-02-25 12:00:00 -0100") == "2024-02-25 13:00:00");
  CHECK(reread(type, "2024-02-25 12:00:00+02") == "2024-02-25 10:00:00");
  for (const char* text :
       {"", "2023-02-29", "2024-13-01 00:00:00", "2024-04-31 00:00:00", "2024-02-25 24:00:00",
        "2024-02-25 12:60:00", "2024-02-25 12:00:60", "2024-02-25 12:00:00.", "2024-02-25 12",
        "2024-02-25 12:00:00+5", "2024-02-25 12:00:00+05:", "2024-02-25 12:00:00 Paris",
        "20240-02-25", "2024-00-10", "2024-01-00 00:00:00", "2024-99-99 99:99:99",
        "+262143-01-01"}) {
    CHECK_MESSAGE(reread(type, text) == "rejected", text);
  }
}

TEST_CASE("one wrong character spoils a timestamp") {
  const std::string good = "2024-02-25 12:12:33.123456";
  for (size_t at = 0; at < good.size(); ++at) {
    for (const char bad : {'/', ';', ',', '!', '\0', '\xb1'}) {
      std::string text = good;
      text[at] = bad;
      CHECK_MESSAGE(!parse_timestamp(text), text);
    }
  }
}

TEST_CASE("times keep nanoseconds") {
  for (const char* text : {"00:00:00", "23:59:59.120", "01:02:03.000040", "01:02:03.100000005"}) {
    CHECK(reread({TypeId::Time}, text) == text);
  }
  CHECK(reread({TypeId::Time}, "24:00:00") == "rejected");
}

TEST_CASE("intervals have the fields of their type") {
  using enum IntervalUnit;
  const auto interval = [](IntervalUnit first, IntervalUnit last) {
    return DataType{first <= Month ? TypeId::LongInterval : TypeId::ShortInterval, 0, 0, first,
                    last};
  };
  CHECK(parse_interval("-1-02", interval(Year, Month)) == -14);
  CHECK(reread(interval(Year, Month), "-0-2") == "-0-02");
  CHECK(reread(interval(Day, Second), "-1 2:03:04") == "-1 02:03:04");
  CHECK(reread(interval(Minute, Second), "80:01.001") == "+80:01.001000");
  CHECK(reread(interval(Hour, Hour), "100") == "+100");
  CHECK(reread(interval(Year, Month), "1-12") == "rejected");
  CHECK(reread(interval(Day, Hour), "1") == "rejected");
  CHECK(reread(interval(Day, Day), "999999999999") == "rejected");
  CHECK(format_literal(interval(Year, Month), int64_t{14}) == "INTERVAL '+1-02' YEAR TO MONTH");
}

TEST_CASE("values of other types read back and make literals") {
  CHECK(reread({TypeId::Boolean}, " True ") == "true");
  CHECK(reread({TypeId::Boolean}, "truefalse") == "rejected");
  CHECK(reread({TypeId::TinyInt}, "128") == "rejected");
  CHECK(reread({TypeId::Varbinary}, "00fF") == "00ff");
  CHECK(reread({TypeId::Varbinary}, "0g") == "rejected");
  CHECK(reread(decimal_type(30, 2), "1.5") == "1.50");
  CHECK(format_literal({TypeId::Varchar}, std::string("it's")) == "'it''s'");
  CHECK(format_literal({TypeId::Varbinary}, std::string("A")) == "x'41'");
  CHECK(format_literal({TypeId::Date}, int64_t{0}) == "DATE '1970-01-01'");
  CHECK(format_literal({TypeId::Date}, {}) == "NULL");
}

}  // namespace
}  // namespace frun
