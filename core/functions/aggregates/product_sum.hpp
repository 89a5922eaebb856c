#pragma once

#include <gmpxx.h>

#include <optional>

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
  /// The sum over 10^`scale`.
  mpq_class value(int scale) const;
  void destroy(StateHeap& heap) { cells_.destroy(heap); }
  void save(Packer& out) const { cells_.save(out); }
  void restore(Unpacker& in, StateHeap& heap) { cells_.restore(in, heap); }

 private:
  struct Cell {
    PackedInt128 sum;
  };

  GrowingArray<Cell> cells_;
};

/// An exact number, or with `is_root`, the square root of its magnitude with its sign.
struct ExactNumber {
  mpq_class value;
  bool is_root = false;

  /// Correctly rounded, unless it is subnormal.
  double to_double() const;
  /// The digits at `scale`, rounded towards zero; nothing if they take more than 127 bits.
  std::optional<int128> to_digits(int scale) const;
};

}  // namespace frun
