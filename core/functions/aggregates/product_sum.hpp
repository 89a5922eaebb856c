#pragma once

#include <gmpxx.h>

#include <optional>

#include "core/data/prefetch.hpp"
#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/growing_array.hpp"

namespace frun {

/// A finite number as a column holds it: up to two digits in base 2^64, times 2^(64 `place`).
struct Factor {
  std::array<uint64_t, 2> digits;
  int place;
  bool negative;

  /// Nothing for an infinity or NaN.
  static std::optional<Factor> read(const Column& column, size_t row);
  int size() const { return digits[1] != 0 ? 2 : int{digits[0] != 0}; }
};
inline constexpr Factor kUnitFactor{{1, 0}, 0, false};

/// An exact sum of products of two numbers, with a cell for each power of 2^64 that they reach.
/// A term adds less than 2^66 to a cell, so no carries are needed. Zero bytes are the empty sum.
class ProductSum {
 public:
  void add(const Factor& a, const Factor& b, int64_t weight, StateHeap& heap);
  void merge(const ProductSum& other, StateHeap& heap);
  /// No term has had a lower place.
  int least_place() const { return cells_.first(); }
  /// The sum over 2^(64 `place`), where no term has had a lower place than that.
  mpz_class units(int place) const;
  void prefetch() const { prefetch_bytes(cells_.cells().data(), cells_.cells().size_bytes()); }
  void destroy(StateHeap& heap) { cells_.destroy(heap); }
  void save(Packer& out) const { cells_.save(out); }
  void restore(Unpacker& in, StateHeap& heap) { cells_.restore(in, heap); }

 private:
  struct Cell {
    PackedInt128 sum;
  };

  GrowingArray<Cell> cells_;
};

/// The number `top` / `bottom` * 2^(64 `place`) / 10^`scale`; or with `is_root`, the square root
/// of its magnitude with its sign. It is not reduced, which would cost more than all the rest.
struct ExactNumber {
  mpz_class top;
  mpz_class bottom;
  bool is_root = false;
  int place = 0;
  int scale = 0;

  /// Correctly rounded, unless it is subnormal.
  double to_double() &&;
  /// The digits at `wanted_scale`, rounded towards zero; nothing if they take more than 127 bits.
  std::optional<int128> to_digits(int wanted_scale) &&;
};

}  // namespace frun
