#include <cmath>

#include "core/data/decimal.hpp"
#include "core/functions/families/families.hpp"

namespace frun {
namespace {

/// `value`, of the given scale, rounded to `digits` after the point.
Checked<int128> round_exact(int128 value, int scale, int64_t digits, Rounding rounding) {
  if (digits >= scale) return value;
  if (digits < scale - kMaxDecimalPrecision) return 0;
  const int128 unit = power_of_ten(scale - static_cast<int>(digits));
  return divide_rounded(value, unit, rounding) * unit;
}

double round_float(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::TowardZero: return std::trunc(value);
    case Rounding::Down: return std::floor(value);
    case Rounding::Up: return std::ceil(value);
    case Rounding::HalfAwayFromZero: return std::round(value);
    case Rounding::HalfEven: return std::nearbyint(value);
  }
  FRUN_UNREACHABLE();
}

ExprPtr bind_exact_to_digits(const CallBuilder& call, Rounding rounding) {
  const DataType& from = call.type(0);
  // Rounding away from zero can add a digit.
  const bool grows = rounding != Rounding::TowardZero;
  const bool widens = grows && !from.is_integer() && from.precision < kMaxDecimalPrecision;
  const std::optional<int128> digits = call.exact_constant(1);
  return call.strict(
      widens ? decimal_type(from.precision + 1, from.scale) : from,
      [scale = from.scale, rounding](int128 x, int64_t places) {
        return round_exact(x, scale, places, rounding);
      },
      grows && !widens && !(digits && *digits >= from.scale));
}

ExprPtr bind_float_to_digits(const CallBuilder& call, Rounding rounding) {
  const bool is_real = call.type(0).id == TypeId::Real;
  return call.strict(call.type(0), [rounding, is_real](double x, int64_t digits) {
    const double unit = std::pow(10.0, std::abs(static_cast<double>(digits)));
    const double exact = digits < 0 ? x / unit : x * unit;
    const double scaled = is_real ? static_cast<float>(exact) : exact;
    if (!std::isfinite(scaled)) return x;
    const double whole = round_float(scaled, rounding);
    return whole == 0 ? 0 : (digits < 0 ? whole * unit : whole / unit);
  });
}

/// Adds the overloads that take a number of digits, which is 0 if left out.
void add_rounding(FunctionRegistry::Entry& entry, Rounding rounding) {
  using enum Takes;
  const auto bind = [rounding](CallBuilder& call) {
    if (call.args.size() == 1) call.args.push_back(make_constant(kIntegerType, int64_t{0}));
    return call.type(0).is_float() ? bind_float_to_digits(call, rounding)
                                   : bind_exact_to_digits(call, rounding);
  };
  entry.overload({Exact}, bind)
      .overload({Float}, bind)
      .overload({Exact, Integer}, bind)
      .overload({Float, Integer}, bind);
}

template <Rounding kRounding>
ExprPtr bind_to_whole(CallBuilder& call) {
  const DataType& from = call.type(0);
  if (from.is_float()) return call.strict(from, [](double x) { return round_float(x, kRounding); });
  if (from.scale == 0) return call.args[0];
  return call.strict(decimal_type(from.precision, 0), [unit = power_of_ten(from.scale)](int128 x) {
    return divide_rounded(x, unit, kRounding);
  });
}

}  // namespace

void register_rounding_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Rounding");
  registry
      .add({{"floor"}, "FLOOR(x)", "The nearest whole number at or below.", {"FLOOR(-1.5)", "-2"}})
      .overload({Exact}, bind_to_whole<Rounding::Down>)
      .overload({Float}, bind_to_whole<Rounding::Down>);
  registry
      .add({{"ceil", "ceiling"},
            "CEIL(x), CEILING(x)",
            "The nearest whole number at or above.",
            {"CEIL(1.25e0)", "2.0"}})
      .overload({Exact}, bind_to_whole<Rounding::Up>)
      .overload({Float}, bind_to_whole<Rounding::Up>);
  add_rounding(registry.add({{"round"},
                             "ROUND(x [, digits])",
                             "Rounds to `digits` after the point, or before it if negative. Halves "
                             "round away from zero.",
                             {"ROUND(2.345, 2)", "2.350"}}),
               Rounding::HalfAwayFromZero);
  add_rounding(registry.add({{"bround"},
                             "BROUND(x [, digits])",
                             "As ROUND, but halves round to an even digit.",
                             {"BROUND(2.345, 2)", "2.340"}}),
               Rounding::HalfEven);
  add_rounding(registry.add({{"truncate", "trunc"},
                             "TRUNCATE(x [, digits]), TRUNC(...)",
                             "As ROUND, but towards zero.",
                             {"TRUNCATE(-1299.9, -2)", "-1200.0"}}),
               Rounding::TowardZero);
}

}  // namespace frun
