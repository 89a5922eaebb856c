#include "core/functions/aggregates/float_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <new>

namespace frun {
namespace {

constexpr int kBinBits = 32;
constexpr int kFractionBits = 52;
constexpr int kLeastExponent = -1074;
/// A bin carries into the next once it passes this, long before it could overflow.
constexpr int128 kCarryThreshold = int128{1} << 124;

/// Turns signed sums into base-2^32 digits, and returns whether the total is negative.
bool propagate_carries(std::span<int128> digits) {
  int128 carry = 0;
  for (int128& digit : digits) {
    carry += digit;
    digit = static_cast<uint32_t>(carry);
    carry >>= kBinBits;
  }
  return carry < 0;
}

}  // namespace

template <class Fn>
void FloatSum::for_each_bin(Fn fn) const {
  for (size_t i = 0; i < inline_sums_.size(); ++i) {
    if (inline_sums_[i].sum != 0) fn(inline_bins_[i], inline_sums_[i].sum);
  }
  for (size_t bin = 0; wide_ != nullptr && bin < kBins; ++bin) {
    if (wide_->bins[bin].sum != 0) fn(bin, wide_->bins[bin].sum);
  }
}

void FloatSum::add(double value, int64_t weight, StateHeap& heap) {
  if (value == 0) return;
  if (!std::isfinite(value)) {
    Wide& counts = wide(heap);
    (std::isnan(value) ? counts.nans
     : value > 0       ? counts.positive_infinities
                       : counts.negative_infinities) += weight;
    return;
  }
  const auto bits = std::bit_cast<uint64_t>(std::abs(value));
  const uint64_t exponent = std::max<uint64_t>(bits >> kFractionBits, 1) - 1;
  const int128 magnitude = int128{bits - (exponent << kFractionBits)} << (exponent % kBinBits);
  const int128 amount = value < 0 ? -magnitude : magnitude;
  // The weight goes in as two halves, since its product with 85 bits may not fit.
  const int64_t high = weight / (int64_t{1} << kBinBits);
  add_to_bin(exponent / kBinBits, amount * (weight % (int64_t{1} << kBinBits)), heap);
  if (high != 0) add_to_bin(exponent / kBinBits + 1, amount * high, heap);
}

void FloatSum::merge(const FloatSum& other, StateHeap& heap) {
  other.for_each_bin([&](size_t bin, int128 sum) { add_to_bin(bin, sum, heap); });
  if (other.wide_ == nullptr) return;
  Wide& counts = wide(heap);
  counts.nans += other.wide_->nans;
  counts.positive_infinities += other.wide_->positive_infinities;
  counts.negative_infinities += other.wide_->negative_infinities;
}

double FloatSum::quotient(double divisor) const {
  if (wide_ != nullptr) {
    const bool positive = wide_->positive_infinities != 0;
    const bool negative = wide_->negative_infinities != 0;
    if (wide_->nans != 0 || (positive && negative)) return std::nan("");
    if (positive || negative) return positive ? HUGE_VAL : -HUGE_VAL;
  }

  constexpr size_t kDigitsPerSum = 4;
  size_t first = kBins;
  size_t last = 0;
  for_each_bin([&](size_t bin, int128) {
    first = std::min(first, bin);
    last = std::max(last, bin);
  });
  if (first > last) return 0;
  std::array<int128, kBins + kDigitsPerSum> storage;
  const std::span<int128> digits(storage.data(), last - first + 1 + kDigitsPerSum);
  std::fill(digits.begin(), digits.end(), 0);
  for_each_bin([&](size_t bin, int128 sum) { digits[bin - first] += sum; });
  const bool negative = propagate_carries(digits);
  if (negative) {
    for (int128& digit : digits) digit = -digit;
    propagate_carries(digits);
  }

  // Take over 64 leading bits. Any below them only break ties, so one bit stands for them all.
  uint128 leading = 0;
  size_t rest = digits.size();
  while (rest > 0 && leading >> 64 == 0) leading = leading << kBinBits | digits[--rest];
  for (const int128 digit : digits.first(rest)) leading |= static_cast<uint128>(digit != 0);
  const double magnitude = std::ldexp(static_cast<double>(leading) / divisor,
                                      static_cast<int>(first + rest) * kBinBits + kLeastExponent);
  return negative ? -magnitude : magnitude;
}

void FloatSum::destroy(StateHeap& heap) {
  if (wide_ != nullptr) heap.release(wide_, sizeof(Wide));
}

void FloatSum::save(Packer& out) const {
  out.put(wide_ != nullptr);
  if (wide_ != nullptr)
    out.put(wide_->nans, wide_->positive_infinities, wide_->negative_infinities);
  for_each_bin([&](size_t bin, int128 sum) { out.put(static_cast<uint8_t>(bin), sum); });
}

void FloatSum::restore(Unpacker& in, StateHeap& heap) {
  if (in.take<bool>())
    wide(heap) = {{}, in.take<int64_t>(), in.take<int64_t>(), in.take<int64_t>()};
  while (!in.at_end()) {
    const size_t bin = in.take<uint8_t>();
    add_to_bin(bin, in.take<int128>(), heap);
  }
}

void FloatSum::add_to_bin(size_t bin, int128 amount, StateHeap& heap) {
  size_t slot = bin == inline_bins_[0] ? 0 : 1;
  if (inline_bins_[slot] != bin) slot = inline_sums_[0].sum == 0 ? 0 : 1;
  const bool is_inline = inline_bins_[slot] == bin || inline_sums_[slot].sum == 0;
  if (is_inline) inline_bins_[slot] = bin;
  Bin& target = is_inline ? inline_sums_[slot] : wide(heap).bins[bin];
  const int128 sum = target.sum + amount;
  if (sum > -kCarryThreshold && sum < kCarryThreshold) {
    target.sum = sum;
  } else {
    target.sum = static_cast<uint32_t>(sum);
    add_to_bin(bin + 1, sum >> kBinBits, heap);
  }
}

FloatSum::Wide& FloatSum::wide(StateHeap& heap) {
  if (wide_ == nullptr) wide_ = new (heap.allocate(sizeof(Wide))) Wide();
  return *wide_;
}

}  // namespace frun
