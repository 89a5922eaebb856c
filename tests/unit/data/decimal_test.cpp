#include "core/data/decimal.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <string>

namespace frun {
namespace {

/// The oracle: schoolbook arithmetic on natural numbers of 128 decimal digits.
using Schoolbook = std::string;
constexpr size_t kSchoolbookDigits = 128;

Schoolbook schoolbook(int128 value, int shift) {
  Schoolbook digits(kSchoolbookDigits, 0);
  size_t at = kSchoolbookDigits - shift;
  for (uint128 rest = magnitude(value); rest != 0; rest /= 10) {
    digits[--at] = static_cast<char>(rest % 10);
  }
  return digits;
}

Schoolbook plus_times(Schoolbook sum, const Schoolbook& term, int factor) {
  int carry = 0;
  for (size_t at = kSchoolbookDigits; at-- > 0;) {
    const int digit = sum[at] + term[at] * factor + carry;
    sum[at] = static_cast<char>((digit % 10 + 10) % 10);
    carry = (digit - sum[at]) / 10;
  }
  return sum;
}

/// The quotient and the remainder.
std::pair<Schoolbook, Schoolbook> long_division(const Schoolbook& a, const Schoolbook& b) {
  Schoolbook quotient(kSchoolbookDigits, 0);
  Schoolbook rest = quotient;
  for (size_t at = 0; at < kSchoolbookDigits; ++at) {
    rest = rest.substr(1) + a[at];
    for (; rest >= b; ++quotient[at]) rest = plus_times(rest, b, -1);
  }
  return {quotient, rest};
}

std::optional<int128> from_schoolbook(const Schoolbook& digits, bool negative) {
  if (digits >= schoolbook(1, kMaxDecimalPrecision)) return std::nullopt;
  int128 value = 0;
  for (const char digit : digits) value = value * 10 + digit;
  return negative ? -value : value;
}

Decimal random_decimal(std::mt19937_64& random) {
  const int128 limit = power_of_ten(1 + static_cast<int>(random() % 38));
  const auto bits = static_cast<int128>(uint128{random()} << 64 | random());
  const int128 digits = random() % 8 == 0 ? limit - 1 : bits % limit;
  return {digits == 0 ? 1 : digits, static_cast<int>(random() % 39)};
}

TEST_CASE("decimal arithmetic agrees with schoolbook arithmetic") {
  std::mt19937_64 random(6);
  for (int i = 0; i < 600; ++i) {
    const Decimal a = random_decimal(random);
    const Decimal b = random_decimal(random);
    const bool negative = a.digits < 0;
    const bool mixed = negative != (b.digits < 0);
    const int common = std::max(a.scale, b.scale);
    const Schoolbook x = schoolbook(a.digits, common - a.scale);
    const Schoolbook y = schoolbook(b.digits, common - b.scale);

    const Schoolbook sum = plus_times(std::max(x, y), std::min(x, y), mixed ? -1 : 1);
    REQUIRE((add_decimals(a, b) == from_schoolbook(sum, x >= y ? negative : b.digits < 0)));
    REQUIRE((compare_decimals(a, b) < 0) == (mixed ? negative : (negative ? x > y : x < y)));
    REQUIRE((decimal_remainder(a, b) == from_schoolbook(long_division(x, y).second, negative)));

    const int scale = static_cast<int>(random() % 39);
    const Schoolbook quotient =
        long_division(schoolbook(a.digits, common - a.scale + scale), y).first;
    REQUIRE((divide_decimals(a, b, scale) == from_schoolbook(quotient, mixed)));

    Schoolbook product = schoolbook(0, 0);
    for (const char digit : schoolbook(b.digits, 0).substr(kSchoolbookDigits - 38)) {
      product = plus_times(product.substr(1) + '\0', schoolbook(a.digits, 0), digit);
    }
    const int dropped = std::max(a.scale + b.scale - kMaxDecimalPrecision, 0);
    product = Schoolbook(dropped, 0) + product.substr(0, kSchoolbookDigits - dropped);
    REQUIRE(
        (multiply_decimals(a, b, a.scale + b.scale - dropped) == from_schoolbook(product, mixed)));
  }
}

TEST_CASE("each way of rounding") {
  const auto tenths = [](Rounding rounding) {
    std::vector<int> results;
    for (const int value : {-25, -15, -11, 10, 14, 25, 26}) {
      results.push_back(static_cast<int>(divide_rounded(value, 10, rounding)));
    }
    return results;
  };
  CHECK(tenths(Rounding::TowardZero) == std::vector{-2, -1, -1, 1, 1, 2, 2});
  CHECK(tenths(Rounding::Down) == std::vector{-3, -2, -2, 1, 1, 2, 2});
  CHECK(tenths(Rounding::Up) == std::vector{-2, -1, -1, 1, 2, 3, 3});
  CHECK(tenths(Rounding::HalfAwayFromZero) == std::vector{-3, -2, -1, 1, 1, 3, 3});
  CHECK(tenths(Rounding::HalfEven) == std::vector{-2, -2, -1, 1, 1, 2, 3});
  CHECK((divide_rounded(4, 3, Rounding::HalfEven) == 1));
}

}  // namespace
}  // namespace frun
