#pragma once

#include <optional>

#include "core/data/types.hpp"

// Exact arithmetic on DECIMAL values. Intermediate results have 256 bits, so only the result can
// overflow. Digits beyond the result's scale are cut off.

namespace frun {

enum class Rounding : uint8_t { TowardZero, Down, Up, HalfAwayFromZero, HalfEven };

constexpr uint128 magnitude(int128 value) {
  return value < 0 ? -static_cast<uint128>(value) : static_cast<uint128>(value);
}
constexpr bool fits_int64(int128 value) { return value == static_cast<int64_t>(value); }

/// `divisor` is positive.
int128 divide_rounded(int128 value, int128 divisor, Rounding rounding);

/// The number `digits` / 10^`scale`, with a scale from 0 to 38.
struct Decimal {
  int128 digits = 0;
  int scale = 0;
};

// Each of these gives the digits of the result at `scale`, or nothing if there are more than 38.

std::optional<int128> rescale(Decimal value, int scale);
/// The result has the larger of the two scales.
std::optional<int128> add_decimals(Decimal a, Decimal b);
/// `scale` is at most the sum of the two scales, and at most 38 below it.
std::optional<int128> multiply_decimals(Decimal a, Decimal b, int scale);
/// `b` is not zero.
std::optional<int128> divide_decimals(Decimal a, Decimal b, int scale);

/// Has the sign of `a`, and the larger of the two scales. `b` is not zero.
int128 decimal_remainder(Decimal a, Decimal b);
/// Negative, zero or positive, as `a` is less than, equal to or greater than `b`.
int compare_decimals(Decimal a, Decimal b);

double decimal_to_double(Decimal value);

}  // namespace frun
