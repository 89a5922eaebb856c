#include "transports/datagen/picker.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace frun {
namespace {

/// `value` / `x`, for a function whose value and `x` are zero together, with slope 1.
double over_argument(double value, double x) { return x == 0 ? 1 : value / x; }

/// `a` and `b` are below `size`.
uint128 add_modulo(uint128 a, uint128 b, uint128 size) {
  return a < size - b ? a + b : a - (size - b);
}

}  // namespace

Zipf::Zipf(double size, double exponent)
    : size_(std::min(size, 0x1p63)),
      exponent_(exponent),
      first_area_(area(1.5) - 1),
      last_area_(area(size_ + 0.5)),
      squeeze_(2 - area_inverse(area(2.5) - density(2))) {}

uint64_t Zipf::draw(Random& random) const {
  while (true) {
    const double point = first_area_ + random.fraction() * (last_area_ - first_area_);
    const double x = area_inverse(point);
    const double rank = std::clamp(std::floor(x + 0.5), 1.0, size_);
    if (rank - x <= squeeze_ || point >= area(rank + 0.5) - density(rank)) {
      return static_cast<uint64_t>(rank) - 1;
    }
  }
}

double Zipf::density(double x) const { return std::pow(x, -exponent_); }

double Zipf::area(double x) const {
  const double logarithm = std::log(x);
  const double power = (1 - exponent_) * logarithm;
  return over_argument(std::expm1(power), power) * logarithm;
}

double Zipf::area_inverse(double area) const {
  // Rounding can take it below -1.
  const double power = std::max(area * (1 - exponent_), -1.0);
  return std::exp(over_argument(std::log1p(power), power) * area);
}

uint128 multiply_modulo(uint128 a, uint128 b, uint128 size) {
  if ((a | b) >> 64 == 0) return a * b < size ? a * b : a * b % size;
  uint128 product = 0;
  for (b %= size; a != 0; a >>= 1, b = add_modulo(b, b, size)) {
    if ((a & 1) != 0) product = add_modulo(product, b, size);
  }
  return product;
}

uint128 Picker::pick(uint64_t index, Random& random) const {
  if (strategy_ == Strategy::Increment) return multiply_modulo(index, step_, size_);
  if (strategy_ == Strategy::Uniform) return pick_uniformly(random);
  // As a double, the size may have been rounded up.
  return std::min<uint128>(zipf_.draw(random), size_ - 1);
}

uint128 Picker::pick_uniformly(Random& random) const {
  if (size_ >> 40 == 0) return random.below(static_cast<uint64_t>(size_));
  const int unused_bits = std::countl_zero(size_ - 1);
  while (true) {
    const uint128 high = random.next();
    const uint128 place = (high << 64 | random.next()) >> unused_bits;
    if (place < size_) return place;
  }
}

}  // namespace frun
