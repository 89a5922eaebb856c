#include "transports/datagen/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/data/calendar.hpp"
#include "core/data/text.hpp"

namespace frun {

/// A type's values, counted in ticks: the unit in which a range is drawn from.
struct ExactMaker::Domain {
  DataType type;
  ExactRange limits;
  /// The range when none is given. A number has none.
  std::optional<ExactRange> usual;
  /// What is stored for one tick.
  int128 tick = 1;
  /// The ticks in an increment of 1, and between the ranks of Zipf's law.
  int128 one = 1;
};

/// In ticks, the values are `first + stride * place` for `size` places. The increment moves `step`
/// places.
struct ExactMaker::Progression {
  int128 first;
  int128 stride;
  uint128 size;
  uint128 step = 1;
  int128 tick = 1;
};

namespace {

using Domain = ExactMaker::Domain;
using Progression = ExactMaker::Progression;

constexpr int64_t kMicrosInMilli = 1000;
constexpr int64_t kMillisPerDay = kMicrosPerDay / kMicrosInMilli;
constexpr int64_t kUsualDays = days_from_civil({2100, 1, 1});

Domain domain_of(const DataType& type) {
  switch (type.id) {
    case TypeId::Date: return {type, {kMinDate, kMaxDate}, {{0, kUsualDays - 1}}};
    case TypeId::Time: {
      const ExactRange day{0, kMillisPerDay - 1};
      return {type, day, day, kMicrosInMilli * kNanosPerMicro};
    }
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
      return {type,
              {kMinTimestamp / kMicrosInMilli, kMaxTimestamp / kMicrosInMilli},
              {{0, kUsualDays * kMillisPerDay - 1}},
              kMicrosInMilli};
    case TypeId::ShortInterval:
    case TypeId::LongInterval:
      return {type, {-1'000'000, 1'000'000}, {{0, 99}}, interval_unit_size(type.last_unit)};
    case TypeId::Uuid: {
      const ExactRange all{uuid_from_bits(0), uuid_from_bits(~uint128{0} - 1)};
      return {type, all, all};
    }
    default: return {.type = type, .limits = exact_range(type), .one = power_of_ten(type.scale)};
  }
}

int128 read_number_bound(const ConfigNode& node, int scale) {
  const auto parse = [&](Rounding rounding) {
    return parse_decimal(node.text, kMaxDecimalPrecision, scale, rounding);
  };
  const std::optional<int128> ticks = parse(Rounding::Up);
  if (!ticks || (scale == 0 && ticks != parse(Rounding::Down))) {
    node.fail(scale == 0 ? "an integer" : "a number that fits the column");
  }
  return *ticks;
}

/// The first tick that is not before a range's start or end.
int128 read_bound(const ConfigNode& node, const Domain& domain) {
  const DataType& type = domain.type;
  if (type.is_numeric()) return read_number_bound(node, type.scale);
  const std::optional<int64_t> ticks = parse_integer(node.text);
  if (ticks && type.id != TypeId::Uuid) return *ticks;
  const std::optional<Value> value = parse_value(type, node.text);
  if (!value) node.fail(fmt::format("a value of type {}", type.to_string()));
  if (const auto* wide = std::get_if<int128>(&*value)) return *wide;
  return divide_rounded(std::get<int64_t>(*value), domain.tick, Rounding::Up);
}

[[noreturn]] void fail_empty_range(const FieldSettings& settings) {
  settings.fail("range", "the range is empty", "its start is included, and its end is not");
}

[[noreturn]] void fail_scale(const FieldSettings& settings, const DataType& type) {
  settings.fail("scale", fmt::format("the range times the scale is beyond {}", type.to_string()),
                "\"uniform\" multiplies the whole value by the scale");
}

ExactRange given_range(const FieldSettings& settings, const Domain& domain) {
  const int128 start = read_bound(settings.range->items[0], domain);
  const int128 end = read_bound(settings.range->items[1], domain);
  if (start >= end) fail_empty_range(settings);
  if (!domain.limits.contains(start) || !domain.limits.contains(end - 1)) {
    settings.fail("range", fmt::format("the range is beyond {}", domain.type.to_string()));
  }
  return {start, end - 1};
}

uint128 size_of(const ExactRange& range) {
  return static_cast<uint128>(range.max) - static_cast<uint128>(range.min) + 1;
}

/// All numbers that still fit the type when multiplied by `scale`.
ExactRange scalable_range(const ExactRange& limits, int64_t scale) {
  if (scale == 0 || scale == 1) return limits;
  const auto [min, max] = std::minmax({limits.min / scale, limits.max / scale});
  return {min, max};
}

Progression uniform_progression(const std::optional<ExactRange>& given, const Domain& domain,
                                const FieldSettings& settings) {
  const int64_t scale = domain.type.id == TypeId::Uuid ? 1 : settings.scale;
  const ExactRange allowed = scalable_range(domain.limits, scale);
  const ExactRange range = given.value_or(allowed);
  if (!allowed.contains(range.min) || !allowed.contains(range.max)) {
    fail_scale(settings, domain.type);
  }
  return {range.min * scale, scale, size_of(range)};
}

Progression progression_of(const Domain& domain, const FieldSettings& settings) {
  const std::optional<ExactRange> range =
      settings.range ? given_range(settings, domain) : domain.usual;
  if (settings.strategy == Strategy::Uniform) return uniform_progression(range, domain, settings);
  // A number without a range counts from zero, and wraps on reaching its type's greatest value.
  const ExactRange counted = range.value_or(ExactRange{0, domain.limits.max - 1});
  const uint128 size = size_of(counted);
  if (settings.strategy == Strategy::Zipf) {
    return {counted.min, domain.one, (size - 1) / domain.one + 1};
  }
  const uint128 step = multiply_modulo(magnitude(settings.scale), domain.one, size);
  if (settings.scale >= 0) return {counted.min, 1, size, step};
  if (!range && domain.limits.min < 0) return {0, -1, size, step};
  return {counted.min, 1, size, (size - step) % size};
}

Progression stored_progression(const Domain& domain, const FieldSettings& settings) {
  Progression values = progression_of(domain, settings);
  values.tick = domain.tick;
  return values;
}

double read_real_bound(const ConfigNode& node, const DataType& type) {
  const std::optional<Value> value = parse_value(type, node.text);
  if (!value || !std::isfinite(std::get<double>(*value))) {
    node.fail(fmt::format("a finite {}", type.to_string()));
  }
  return std::get<double>(*value);
}

}  // namespace

ExactMaker::ExactMaker(const DataType& type, const FieldSettings& settings)
    : ExactMaker(stored_progression(domain_of(type), settings), settings) {}

ExactMaker::ExactMaker(const Progression& values, const FieldSettings& settings)
    : first_(static_cast<uint128>(values.first) * values.tick),
      stride_(static_cast<uint128>(values.stride) * values.tick),
      size_(values.size),
      picker_(settings, values.size, values.step) {}

ExactMaker ExactMaker::of_lengths(FieldSettings settings, int64_t usual_end) {
  if (settings.range && read_number_bound(settings.range->items[0], 0) < 0) {
    settings.fail("range", "this is a range of lengths, so it cannot be negative");
  }
  settings.scale = 1;
  if (settings.strategy == Strategy::Phrase) settings.strategy = Strategy::Uniform;
  Domain lengths = domain_of({TypeId::BigInt});
  lengths.usual = {0, usual_end - 1};
  return {progression_of(lengths, settings), settings};
}

RealMaker::RealMaker(const DataType& type, const FieldSettings& settings)
    : strategy_(settings.strategy),
      is_float_(type.id == TypeId::Real),
      has_range_(settings.range),
      scale_(static_cast<double>(settings.scale)) {
  const double greatest =
      is_float_ ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const bool is_uniform = strategy_ == Strategy::Uniform;
  if (has_range_) {
    start_ = read_real_bound(settings.range->items[0], type);
    end_ = read_real_bound(settings.range->items[1], type);
    if (start_ >= end_) fail_empty_range(settings);
    if (is_uniform && std::max(-start_, end_) * std::abs(scale_) > greatest) {
      fail_scale(settings, type);
    }
  } else {
    // Without a range, the values fill the type whatever they are multiplied by.
    if (is_uniform && scale_ != 0) scale_ = 1;
    start_ = is_uniform ? -greatest : 0;
    end_ = greatest;
  }
  last_ = is_float_ ? std::nextafter(static_cast<float>(end_), static_cast<float>(start_))
                    : std::nextafter(end_, start_);
  if (strategy_ == Strategy::Zipf) zipf_.emplace(std::ceil(end_ - start_), settings.exponent);
}

double RealMaker::make(uint64_t index, Random& random) const {
  const auto in_range = [this](double value) { return std::clamp(rounded(value), start_, last_); };
  if (zipf_) return in_range(start_ + static_cast<double>(zipf_->draw(random)));
  if (strategy_ == Strategy::Uniform) {
    // The difference of the ends could overflow.
    const double fraction = random.fraction();
    return rounded(in_range(start_ * (1 - fraction) + end_ * fraction) * scale_);
  }
  const double distance = static_cast<double>(index) * scale_;
  if (!has_range_) return rounded(distance);
  const double offset = std::fmod(distance, end_ - start_);
  return in_range(offset + (offset < 0 ? end_ : start_));
}

}  // namespace frun
