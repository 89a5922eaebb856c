#include <doctest/doctest.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <random>

#include "core/data/text.hpp"

namespace frun {
namespace {

template <class Write, class... Args>
std::string number_text(Write write, Args... args) {
  std::vector<char> room(kMaxScalarTextSize);
  return {room.data(), write(room.data(), args...)};
}

std::string reread_decimal(std::string_view text, int precision, int scale) {
  const std::optional<int128> value = parse_decimal(text, precision, scale);
  return value ? number_text(write_decimal, *value, scale, false) : "rejected";
}

TEST_CASE("integers of every length agree with the standard library") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const int64_t value = static_cast<int64_t>(random()) >> (i % 64);
    const std::string text = std::to_string(value);
    REQUIRE(number_text(write_integer, value) == text);
    REQUIRE(parse_integer(text) == value);
  }
  CHECK(number_text(write_integer, INT64_MIN) == "-9223372036854775808");
  CHECK(parse_integer("-9223372036854775808") == INT64_MIN);
  CHECK(parse_integer(" +007\r\n") == 7);
}

TEST_CASE("malformed integers are rejected") {
  for (const char* text : {"", " ", "-", "+", "+-1", "--1", "1.0", "1e3", "1 2", "0x10",
                           "9223372036854775808", "-9223372036854775809"}) {
    CHECK_MESSAGE(!parse_integer(text), text);
  }
  for (size_t size = 1; size <= 18; ++size) {
    for (size_t at = 0; at < size; ++at) {
      for (const char bad : {'/', ':', '\0', '\xb1'}) {
        std::string text(size, '1');
        text[at] = bad;
        REQUIRE(!parse_integer(text));
      }
    }
  }
}

TEST_CASE("decimals round half to even") {
  CHECK(reread_decimal("0.5", 5, 0) == "0");
  CHECK(reread_decimal("1.5", 5, 0) == "2");
  CHECK(reread_decimal("-2.5", 5, 0) == "-2");
  CHECK(reread_decimal("-2.5000000000000000000000000000000000000000000001", 5, 0) == "-3");
  CHECK(reread_decimal("0.006", 2, 2) == "0.01");
  CHECK(reread_decimal("0.0006", 2, 2) == "0.00");
  CHECK(reread_decimal("9.995", 4, 2) == "10.00");
  CHECK(reread_decimal("9.995", 3, 2) == "rejected");
  CHECK(parse_decimal("-9.999", 3, 2, Rounding::TowardZero) == -999);
}

TEST_CASE("decimals take every spelling of a number") {
  CHECK(reread_decimal(" +.5 ", 3, 2) == "0.50");
  CHECK(reread_decimal("5.", 3, 2) == "5.00");
  CHECK(reread_decimal("0000001.25", 3, 2) == "1.25");
  CHECK(reread_decimal("125E-2", 3, 2) == "1.25");
  CHECK(reread_decimal("1e37", 38, 0) == "1" + std::string(37, '0'));
  CHECK(reread_decimal("0e99999999999999999999", 3, 0) == "0");
  CHECK(reread_decimal("1e-99999999999999999999", 3, 0) == "0");
  for (const char* text :
       {"", ".", "-", "e1", "1e", "1..2", "1,5", "NaN", "1e38", "1e9999999999"}) {
    CHECK_MESSAGE(reread_decimal(text, 38, 0) == "rejected", text);
  }
}

TEST_CASE("decimals of every size read back") {
  std::mt19937_64 random(2);
  for (int i = 0; i < 20'000; ++i) {
    const int precision = 1 + static_cast<int>(random() % 38);
    const int scale = static_cast<int>(random() % (precision + 1));
    const auto bits = static_cast<int128>(uint128{random()} << 64 | random());
    const int128 value = bits % power_of_ten(precision);
    const std::string text = number_text(write_decimal, value, scale, i % 2 == 0);
    REQUIRE_MESSAGE((parse_decimal(text, precision, scale) == value), text);
  }
  CHECK(number_text(write_decimal, -5, 3, false) == "-0.005");
  CHECK(number_text(write_decimal, 1500, 3, true) == "1.5");
  CHECK(number_text(write_decimal, 10'000, 2, true) == "100");
  CHECK(number_text(write_decimal, 0, 20, true) == "0");
}

TEST_CASE("floating-point numbers are written in their shortest form") {
  const std::vector<std::pair<double, std::string>> cases{{0, "0.0"},
                                                          {-1, "-1.0"},
                                                          {0.1, "0.1"},
                                                          {1e15, "1000000000000000.0"},
                                                          {1e16, "1e16"},
                                                          {9.5e15, "9500000000000000.0"},
                                                          {-1.5e300, "-1.5e300"},
                                                          {1e-5, "0.00001"},
                                                          {1.2e-6, "1.2e-6"},
                                                          {NAN, "NaN"},
                                                          {-INFINITY, "-inf"}};
  for (const auto& [value, text] : cases) CHECK(number_text(write_double, value) == text);
  CHECK(number_text(write_real, 0.1F) == "0.1");
  CHECK(number_text(write_real, 1.2345678e12F) == "1234567800000.0");
  CHECK(number_text(write_real, 1e13F) == "1e13");
}

TEST_CASE("a double with few decimals has its shortest text") {
  std::mt19937_64 random(5);
  for (int i = 0; i < 20'000; ++i) {
    const auto digits = static_cast<int64_t>(random()) >> (10 + i % 50);
    const double value = static_cast<double>(digits) / std::pow(10.0, 1 + i % 8);
    if (std::abs(value) < 0.001 || value == std::rint(value)) continue;
    std::array<char, kMaxScalarTextSize> text{};
    char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr;
    REQUIRE(number_text(write_double, value) == std::string(text.begin(), end));
  }
}

TEST_CASE("floating-point numbers read back") {
  std::mt19937_64 random(3);
  for (int i = 0; i < 20'000; ++i) {
    const auto any = std::bit_cast<double>(random());
    if (!std::isfinite(any)) continue;
    int exponent = 0;
    const double moderate = std::ldexp(std::frexp(any, &exponent), i % 90 - 30);
    for (const double value : {any, moderate}) {
      REQUIRE(std::strtod(number_text(write_double, value).c_str(), nullptr) == value);
      REQUIRE(parse_double(number_text(write_double, value)) == value);
    }
    const auto real = static_cast<float>(moderate);
    REQUIRE(parse_real(number_text(write_real, real)) == real);
  }
  CHECK(parse_double(" +Infinity ") == INFINITY);
  CHECK(parse_real("1e39") == INFINITY);
  CHECK(std::isnan(*parse_double("nan")));
  CHECK(!std::signbit(*parse_double("-0.0")));
  for (const char* text : {"", "+", "1x", "1 2", "in f"}) CHECK_MESSAGE(!parse_double(text), text);
}

}  // namespace
}  // namespace frun
