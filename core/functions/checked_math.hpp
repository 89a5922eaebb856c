#pragma once

#include "core/functions/vectorize.hpp"

// Arithmetic on 64 bits that reports overflow. These are lambdas so that loops inline them.

namespace frun {

inline constexpr auto kCheckedAdd = [](int64_t a, int64_t b) {
  int64_t result = 0;
  const bool overflowed = __builtin_add_overflow(a, b, &result);
  return Checked<int64_t>(result, overflowed);
};

inline constexpr auto kCheckedSubtract = [](int64_t a, int64_t b) {
  int64_t result = 0;
  const bool overflowed = __builtin_sub_overflow(a, b, &result);
  return Checked<int64_t>(result, overflowed);
};

inline constexpr auto kCheckedMultiply = [](int64_t a, int64_t b) {
  int64_t result = 0;
  const bool overflowed = __builtin_mul_overflow(a, b, &result);
  return Checked<int64_t>(result, overflowed);
};

inline constexpr auto kCheckedNegate = [](int64_t x) { return kCheckedSubtract(0, x); };

inline constexpr auto kCheckedAbs = [](int64_t x) {
  return x < 0 ? kCheckedNegate(x) : Checked<int64_t>(x);
};

inline Checked<int64_t> truncate_to_int64(double x) {
  const bool fits = x >= -0x1p63 && x < 0x1p63;
  return {fits ? static_cast<int64_t>(x) : 0, !fits};
}

}  // namespace frun
