#pragma once

#include <cstdint>

#include "core/data/types.hpp"

namespace frun {

/// Random numbers that are a function of a key and a counter, so that any record can be made
/// without those before it. The first is SplitMix64's number `counter` from the seed `key`.
class Random {
 public:
  Random(uint64_t key, uint64_t counter) : state_(key + counter * kGoldenGamma) {}

  /// A key whose numbers are independent of those of `key`, and of its other parts.
  static uint64_t subkey(uint64_t key, uint64_t part) { return Random(mix(key), part).next(); }

  uint64_t next() { return state_ = mix(state_ + kGoldenGamma); }
  /// In [0, bound). The bias is `bound` / 2^64.
  uint64_t below(uint64_t bound) { return static_cast<uint64_t>(uint128{next()} * bound >> 64); }
  /// In [low, high].
  uint64_t between(uint64_t low, uint64_t high) { return low + below(high - low + 1); }
  /// In [0, 1).
  double fraction() { return static_cast<double>(static_cast<int64_t>(next() >> 11)) * 0x1p-53; }

  template <class List>
  const auto& one_of(const List& list) {
    return list[below(list.size())];
  }

 private:
  static constexpr uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

  static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  uint64_t state_;
};

}  // namespace frun
