#pragma once

#include <bit>
#include <cstdint>

#include "core/data/types.hpp"

namespace frun {

/// Divides by multiplying, several times faster than the processor divides (Granlund and
/// Montgomery, "Division by invariant integers using multiplication").
class ConstantDivisor {
 public:
  /// `divisor` is at least 2.
  explicit ConstantDivisor(int64_t divisor)
      : divisor_(divisor),
        shift_(static_cast<int>(std::bit_width(static_cast<uint64_t>(divisor - 1))) - 1),
        multiplier_(static_cast<int64_t>((uint128{1} << (64 + shift_)) / divisor + 1)) {}

  /// Rounds towards zero.
  int64_t quotient(int64_t value) const {
    // The multiplier has its top bit set, so it reads as 2^64 too little.
    const int64_t high = static_cast<int64_t>(int128{multiplier_} * value >> 64) + value;
    return (high >> shift_) - (value >> 63);
  }
  /// Has the sign of `value`.
  int64_t remainder(int64_t value) const { return value - quotient(value) * divisor_; }
  /// Is never negative.
  int64_t modulo(int64_t value) const {
    const int64_t rest = remainder(value);
    return rest + (divisor_ & rest >> 63);
  }

 private:
  int64_t divisor_;
  int shift_;
  int64_t multiplier_;
};

}  // namespace frun
