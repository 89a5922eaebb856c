#include "core/functions/aggregates/product_sum.hpp"

#include <bit>
#include <cmath>

#include "core/data/decimal.hpp"

namespace frun {
namespace {

constexpr int kFactorDigitBits = 64;

Factor make_factor(uint128 magnitude, int place, bool negative) {
  return {{static_cast<uint64_t>(magnitude), static_cast<uint64_t>(magnitude >> kFactorDigitBits)},
          place,
          negative};
}

/// Multiplies `number` by 10^`exponent`, and makes it positive. Returns the sign that it had.
int take_sign_and_scale(ExactNumber& number, int exponent) {
  const int sign = sgn(number.top) * sgn(number.bottom);
  number.top = abs(number.top);
  number.bottom = abs(number.bottom);
  if (exponent != 0) {
    mpz_class power;
    mpz_ui_pow_ui(power.get_mpz_t(), 10, std::abs(exponent));
    (exponent > 0 ? number.top : number.bottom) *= power;
  }
  return sign;
}

/// Multiplies it by 2^`exponent`.
void shift_number(ExactNumber& number, int exponent) {
  (exponent > 0 ? number.top : number.bottom) <<= std::abs(exponent);
}

uint128 low_magnitude(const mpz_class& number) {
  return uint128{mpz_getlimbn(number.get_mpz_t(), 1)} << kFactorDigitBits |
         mpz_getlimbn(number.get_mpz_t(), 0);
}

int bit_length(const mpz_class& number) {
  return static_cast<int>(mpz_sizeinbase(number.get_mpz_t(), 2));
}

}  // namespace

std::optional<Factor> Factor::read(const Column& column, size_t row) {
  if (column.physical() != Physical::Double) {
    const int128 value = column.physical() == Physical::Int64 ? column.view<int64_t>()[row]
                                                              : column.view<int128>()[row];
    return make_factor(magnitude(value), 0, value < 0);
  }
  constexpr int kFractionBits = 52;
  // Every double is a multiple of 2^-1074, which is 2^14 in place -17.
  constexpr int kLeastPlace = -17;
  constexpr int kLeastShift = 14;
  const double value = column.view<double>()[row];
  if (!std::isfinite(value)) return std::nullopt;
  const auto bits = std::bit_cast<uint64_t>(std::abs(value));
  const uint64_t exponent = std::max<uint64_t>(bits >> kFractionBits, 1) - 1;
  const int shift = static_cast<int>(exponent) + kLeastShift;
  return make_factor(uint128{bits - (exponent << kFractionBits)} << (shift % kFactorDigitBits),
                     kLeastPlace + shift / kFactorDigitBits, value < 0);
}

void ProductSum::add(const Factor& a, const Factor& b, int64_t weight, StateHeap& heap) {
  if (a.size() == 0 || b.size() == 0) return;
  Cell* cells = cells_.cover(a.place + b.place, a.size() + b.size() + 1, heap);
  const int128 signed_weight = a.negative == b.negative ? int128{weight} : -int128{weight};
  const auto add_digit = [&](int place, uint64_t digit) {
    const int128 amount = signed_weight * digit;
    cells[place].sum += static_cast<uint64_t>(amount);
    cells[place + 1].sum += amount >> kFactorDigitBits;
  };
  for (int i = 0; i < a.size(); ++i) {
    for (int j = 0; j < b.size(); ++j) {
      const uint128 product = uint128{a.digits[i]} * b.digits[j];
      add_digit(i + j, static_cast<uint64_t>(product));
      add_digit(i + j + 1, static_cast<uint64_t>(product >> kFactorDigitBits));
    }
  }
}

void ProductSum::merge(const ProductSum& other, StateHeap& heap) {
  cells_.merge(other.cells_, heap, [](Cell& to, const Cell& from) { to.sum += from.sum; });
}

mpz_class ProductSum::units(int place) const {
  mpz_class sum;
  if (cells_.cells().empty()) return sum;
  const mp_size_t zeros = cells_.first() - place;
  const mp_size_t size = zeros + std::ssize(cells_.cells()) + 1;
  mp_limb_t* limbs = mpz_limbs_write(sum.get_mpz_t(), size);
  mp_limb_t* limb = std::fill_n(limbs, zeros, 0);
  int128 carry = 0;
  for (const Cell& cell : cells_.cells()) {
    carry += cell.sum;
    *limb++ = static_cast<uint64_t>(carry);
    carry >>= kFactorDigitBits;
  }
  *limb = static_cast<uint64_t>(carry);
  if (carry < 0) mpn_neg(limbs, limbs, size);
  mpz_limbs_finish(sum.get_mpz_t(), carry < 0 ? -size : size);
  return sum;
}

double ExactNumber::to_double() && {
  const int sign = take_sign_and_scale(*this, -scale);
  // Find about 64 leading bits. Those below only break ties, so one bit stands for them all.
  const int power = is_root ? 2 : 1;
  const int shift = kFactorDigitBits - (bit_length(top) - bit_length(bottom)) / power;
  shift_number(*this, power * shift);
  mpz_tdiv_qr(top.get_mpz_t(), bottom.get_mpz_t(), top.get_mpz_t(), bottom.get_mpz_t());
  bool inexact = bottom != 0;
  if (is_root) {
    mpz_sqrtrem(top.get_mpz_t(), bottom.get_mpz_t(), top.get_mpz_t());
    inexact = inexact || bottom != 0;
  }
  return sign * std::ldexp(static_cast<double>(low_magnitude(top) | uint128{inexact}),
                           kFactorDigitBits / power * place - shift);
}

std::optional<int128> ExactNumber::to_digits(int wanted_scale) && {
  const int sign = take_sign_and_scale(*this, (is_root ? 2 : 1) * wanted_scale - scale);
  shift_number(*this, kFactorDigitBits * place);
  top /= bottom;
  if (is_root) top = sqrt(top);
  if (bit_length(top) >= 2 * kFactorDigitBits) return std::nullopt;
  return sign * static_cast<int128>(low_magnitude(top));
}

}  // namespace frun
