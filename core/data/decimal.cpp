#include "core/data/decimal.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <limits>

#include "core/data/text.hpp"

namespace frun {
namespace {

struct Uint256 {
  uint128 high = 0;
  uint128 low = 0;

  auto operator<=>(const Uint256&) const = default;
};

Uint256 operator+(const Uint256& a, const Uint256& b) {
  const uint128 low = a.low + b.low;
  return {a.high + b.high + (low < a.low ? 1 : 0), low};
}

Uint256 operator-(const Uint256& a, const Uint256& b) {
  return {a.high - b.high - (a.low < b.low ? 1 : 0), a.low - b.low};
}

uint128 low_half(uint128 value) { return static_cast<uint64_t>(value); }

Uint256 wide_product(uint128 a, uint128 b) {
  const uint128 cross1 = (a >> 64) * low_half(b);
  const uint128 cross2 = low_half(a) * (b >> 64);
  return Uint256{(a >> 64) * (b >> 64), low_half(a) * low_half(b)} +
         Uint256{cross1 >> 64, cross1 << 64} + Uint256{cross2 >> 64, cross2 << 64};
}

struct WideDivision {
  uint128 quotient;
  uint128 remainder;
};

/// One step of Knuth's algorithm D: (`top` * 2^64 + `next`) / `divisor`, where `divisor` exceeds
/// `top` and has its highest bit set.
WideDivision divide_step(uint128 top, uint64_t next, uint128 divisor) {
  const Uint256 dividend{top >> 64, top << 64 | next};
  uint128 guess = std::min<uint128>(top / (divisor >> 64), ~uint64_t{0});
  while (wide_product(guess, divisor) > dividend) --guess;
  return {guess, dividend.low - guess * divisor};
}

/// The quotient must fit 128 bits: `value.high` is less than `divisor`.
WideDivision divide_wide(const Uint256& value, uint128 divisor) {
  if (value.high == 0) return {value.low / divisor, value.low % divisor};
  const int shift = std::countl_zero(divisor);
  const uint128 high = shift == 0 ? value.high : value.high << shift | value.low >> (128 - shift);
  const uint128 low = value.low << shift;
  const WideDivision first = divide_step(high, low >> 64, divisor << shift);
  const WideDivision second = divide_step(first.remainder, low, divisor << shift);
  return {first.quotient << 64 | second.quotient, second.remainder >> shift};
}

/// The magnitude of `value` at a `scale` not below its own.
Uint256 magnitude_at(Decimal value, int scale) {
  return wide_product(magnitude(value.digits), power_of_ten(scale - value.scale));
}

std::optional<int128> narrow_decimal(const Uint256& size, bool negative) {
  if (size >= Uint256{0, magnitude(power_of_ten(kMaxDecimalPrecision))}) return std::nullopt;
  return static_cast<int128>(negative ? -size.low : size.low);
}

std::optional<int128> narrow_quotient(const Uint256& size, uint128 divisor, bool negative) {
  if (size.high >= divisor) return std::nullopt;
  return narrow_decimal({0, divisor == 1 ? size.low : divide_wide(size, divisor).quotient},
                        negative);
}

}  // namespace

int128 divide_rounded(int128 value, int128 divisor, Rounding rounding) {
  const int128 quotient = fits_int64(value) && fits_int64(divisor)
                              ? static_cast<int64_t>(value) / static_cast<int64_t>(divisor)
                              : value / divisor;
  const uint128 twice_rest = 2 * magnitude(value - quotient * divisor);
  if (twice_rest == 0) return quotient;
  const uint128 whole = divisor;
  bool away = false;
  switch (rounding) {
    case Rounding::TowardZero: break;
    case Rounding::Down: away = value < 0; break;
    case Rounding::Up: away = value > 0; break;
    case Rounding::HalfAwayFromZero: away = twice_rest >= whole; break;
    case Rounding::HalfEven: away = twice_rest + (quotient & 1) > whole; break;
  }
  if (!away) return quotient;
  return value < 0 ? quotient - 1 : quotient + 1;
}

std::optional<int128> rescale(Decimal value, int scale) {
  if (scale >= value.scale) return narrow_decimal(magnitude_at(value, scale), value.digits < 0);
  return divide_rounded(value.digits, power_of_ten(value.scale - scale), Rounding::TowardZero);
}

std::optional<int128> add_decimals(Decimal a, Decimal b) {
  const int scale = std::max(a.scale, b.scale);
  const Uint256 x = magnitude_at(a, scale);
  const Uint256 y = magnitude_at(b, scale);
  if ((a.digits < 0) == (b.digits < 0)) return narrow_decimal(x + y, a.digits < 0);
  return x >= y ? narrow_decimal(x - y, a.digits < 0) : narrow_decimal(y - x, b.digits < 0);
}

std::optional<int128> multiply_decimals(Decimal a, Decimal b, int scale) {
  return narrow_quotient(wide_product(magnitude(a.digits), magnitude(b.digits)),
                         power_of_ten(a.scale + b.scale - scale), (a.digits < 0) != (b.digits < 0));
}

std::optional<int128> divide_decimals(Decimal a, Decimal b, int scale) {
  const bool negative = (a.digits < 0) != (b.digits < 0);
  int shift = scale + b.scale - a.scale;
  if (shift >= 0 && shift <= kMaxInt64DecimalPrecision && fits_int64(a.digits)) {
    return a.digits * power_of_ten(shift) / b.digits;
  }
  uint128 size = magnitude(a.digits);
  if (shift < 0) {
    size /= power_of_ten(-shift);
    shift = 0;
  } else if (shift > kMaxDecimalPrecision) {
    // If this overflows, the dividend has over 76 digits, and the quotient over 38.
    if (__builtin_mul_overflow(size, power_of_ten(shift - kMaxDecimalPrecision), &size)) {
      return std::nullopt;
    }
    shift = kMaxDecimalPrecision;
  }
  return narrow_quotient(wide_product(size, power_of_ten(shift)), magnitude(b.digits), negative);
}

int128 decimal_remainder(Decimal a, Decimal b) {
  const int scale = std::max(a.scale, b.scale);
  const Uint256 x = magnitude_at(a, scale);
  const Uint256 y = magnitude_at(b, scale);
  // One of the two keeps its scale, so the lesser fits 128 bits.
  const uint128 rest = x < y ? x.low : divide_wide({x.high % y.low, x.low}, y.low).remainder;
  return static_cast<int128>(a.digits < 0 ? -rest : rest);
}

int compare_decimals(Decimal a, Decimal b) {
  const int sign = a.digits < 0 ? -1 : 1;
  if ((a.digits < 0) != (b.digits < 0)) return sign;
  const int scale = std::max(a.scale, b.scale);
  const std::strong_ordering order = magnitude_at(a, scale) <=> magnitude_at(b, scale);
  if (order == 0) return 0;
  return order > 0 ? sign : -sign;
}

double decimal_to_double(Decimal value) {
  // One division rounds correctly only if both of its operands are exact.
  constexpr int kMaxExactScale = 22;
  if (magnitude(value.digits) >> std::numeric_limits<double>::digits == 0 &&
      value.scale <= kMaxExactScale) {
    const int128 unit = power_of_ten(value.scale);
    return static_cast<double>(static_cast<int64_t>(value.digits)) /
           (fits_int64(unit) ? static_cast<double>(static_cast<int64_t>(unit))
                             : static_cast<double>(unit));
  }
  if (value.scale == 0) return static_cast<double>(value.digits);
  std::array<char, kMaxScalarTextSize> text;
  return *parse_double({text.data(), write_decimal(text.data(), value.digits, value.scale, false)});
}

}  // namespace frun
