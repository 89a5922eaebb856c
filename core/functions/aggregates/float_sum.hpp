#pragma once

#include <array>

#include "core/functions/aggregates/accumulator.hpp"

namespace frun {

/// An exact sum of doubles, so that deletes leave no drift and the order of rows does not matter.
///
/// A finite double is an integer times 2^-1074. The sum is kept as integers in bins, bin b
/// standing for a factor of 2^(32 b - 1074). Values within a factor of 2^32 of each other need two
/// bins, which are inline; a full set is allocated for more, and for infinities and NaNs.
///
/// Zero bytes are the empty sum.
class FloatSum {
 public:
  void add(double value, int64_t weight, StateHeap& heap);
  void merge(const FloatSum& other, StateHeap& heap);
  /// The sum, correctly rounded, over `divisor`.
  double quotient(double divisor) const;
  void destroy(StateHeap& heap);
  void save(Packer& out) const;
  /// Reads to the end of `in`.
  void restore(Unpacker& in, StateHeap& heap);

 private:
  /// 64 bins hold every double; those above take carries from large weights.
  static constexpr size_t kBins = 68;

  struct Bin {
    PackedInt128 sum;
  };
  struct Wide {
    std::array<Bin, kBins> bins;
    int64_t nans;
    int64_t positive_infinities;
    int64_t negative_infinities;
  };

  void add_to_bin(size_t bin, int128 amount, StateHeap& heap);
  Wide& wide(StateHeap& heap);
  template <class Fn>
  void for_each_bin(Fn fn) const;

  std::array<Bin, 2> inline_sums_;
  std::array<uint32_t, 2> inline_bins_;
  Wide* wide_;
};

}  // namespace frun
