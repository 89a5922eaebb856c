#pragma once

#include "transports/datagen/field_settings.hpp"
#include "transports/random.hpp"

namespace frun {

/// Draws k from 0 to `size` - 1 with a chance in proportion to 1 / (k + 1)^exponent, in constant
/// time and space (Hörmann and Derflinger, "Rejection-inversion to generate variates from monotone
/// discrete distributions"). It draws from no more than the first 2^63.
class Zipf {
 public:
  Zipf(double size, double exponent);
  uint64_t draw(Random& random) const;

 private:
  double density(double x) const;
  /// The integral of the density from 1 to `x`, and its inverse.
  double area(double x) const;
  double area_inverse(double area) const;

  double size_;
  double exponent_;
  double first_area_;
  double last_area_;
  /// A point that is no further than this below its integer is accepted at once.
  double squeeze_;
};

/// `a` times `b`, modulo `size`. The product may have over 128 bits.
uint128 multiply_modulo(uint128 a, uint128 b, uint128 size);

/// Picks a place from 0 to `size` - 1, by increment, uniformly or by Zipf's law.
class Picker {
 public:
  /// `step` is that of the increment.
  Picker(const FieldSettings& settings, uint128 size, uint128 step = 1)
      : strategy_(settings.strategy),
        size_(size),
        step_(step),
        zipf_(static_cast<double>(size), settings.exponent) {}

  /// `index` counts the values that came before this one.
  uint128 pick(uint64_t index, Random& random) const;

 private:
  uint128 pick_uniformly(Random& random) const;

  Strategy strategy_;
  uint128 size_;
  uint128 step_;
  Zipf zipf_;
};

}  // namespace frun
