#include <cmath>
#include <numbers>

#include "core/functions/families/families.hpp"

namespace frun {
namespace {

constexpr double kDegreesPerRadian = 180 / std::numbers::pi;

Checked<double> if_not_negative(double argument, double result) {
  if (argument < 0) return Fault::InvalidArgument;
  return result;
}

void register_powers(FunctionRegistry& registry) {
  using enum Takes;
  registry.add({{"sqrt"}, "SQRT(x)", "The square root; NaN below zero.", {"SQRT(2.25)", "1.5"}})
      .strict({Double}, kDoubleType, [](double x) { return std::sqrt(x); });
  // The C library's cbrt of a double is often wrong in the last digit, even for 27.
  registry.add({{"cbrt"}, "CBRT(x)", "The cube root.", {"CBRT(-8)", "-2.0"}})
      .strict({Double}, kDoubleType,
              [](double x) { return static_cast<double>(std::cbrt(static_cast<long double>(x))); });
  registry
      .add({{"power", "pow"},
            "POWER(x, y), POW(x, y)",
            "`x` to the power `y`.",
            {"POWER(2, 10)", "1024.0"}})
      .strict({Double, Double}, kDoubleType,
              [](double x, double y) { return std::isnan(y) ? y : std::pow(x, y); });
  registry.add({{"exp"}, "EXP(x)", "e to the power `x`.", {"EXP(0)", "1.0"}})
      .strict({Double}, kDoubleType, [](double x) { return std::exp(x); });
  registry
      .add({{"ln", "log"},
            "LN(x), LOG(x)",
            "The natural logarithm. Fails below zero.",
            {"LN(0)", "-inf"}})
      .strict({Double}, kDoubleType, [](double x) { return if_not_negative(x, std::log(x)); });
  registry
      .add({{"log"},
            "LOG(x, base)",
            "The logarithm. Fails if either is below zero.",
            {"LOG(16, 4)", "2.0"}})
      .strict({Double, Double}, kDoubleType, [](double x, double base) {
        return if_not_negative(std::fmin(x, base), base == 0 ? 0 : std::log(x) / std::log(base));
      });
  registry
      .add({{"log10"},
            "LOG10(x)",
            "The decimal logarithm. Fails below zero.",
            {"LOG10(1000)", "3.0"}})
      .strict({Double}, kDoubleType, [](double x) { return if_not_negative(x, std::log10(x)); });
}

template <double (*kFunction)(double)>
double reciprocal_of(double x) {
  return 1 / kFunction(x);
}

void register_trigonometry(FunctionRegistry& registry) {
  using enum Takes;
  // Each is a call into the C library for every row anyway, so they share one loop.
  const auto add = [&](FunctionInfo info, double (*function)(double)) {
    registry.add(std::move(info)).strict({Double}, kDoubleType, [function](double x) {
      return function(x);
    });
  };
  add({{"sin"}, "SIN(x)", "The sine of radians.", {"SIN(PI / 2)", "1.0"}}, std::sin);
  add({{"cos"}, "COS(x)", "The cosine.", {"COS(PI)", "-1.0"}}, std::cos);
  add({{"tan"}, "TAN(x)", "The tangent.", {"ROUND(TAN(1), 4)", "1.5574"}}, std::tan);
  add({{"cot"}, "COT(x)", "The cotangent.", {"ROUND(COT(1), 4)", "0.6421"}},
      reciprocal_of<std::tan>);
  add({{"sec"}, "SEC(x)", "The secant.", {"ROUND(SEC(1), 4)", "1.8508"}}, reciprocal_of<std::cos>);
  add({{"csc"}, "CSC(x)", "The cosecant.", {"ROUND(CSC(1), 4)", "1.1884"}},
      reciprocal_of<std::sin>);
  add({{"asin"}, "ASIN(x)", "The arc sine, in radians.", {"ROUND(ASIN(1), 4)", "1.5708"}},
      std::asin);
  add({{"acos"}, "ACOS(x)", "The arc cosine.", {"ROUND(ACOS(-1), 4)", "3.1416"}}, std::acos);
  add({{"atan"}, "ATAN(x)", "The arc tangent.", {"ROUND(ATAN(1), 4)", "0.7854"}}, std::atan);
  registry
      .add({{"atan2"},
            "ATAN2(y, x)",
            "The angle of the point (x, y).",
            {"DEGREES(ATAN2(1, 0))", "90.0"}})
      .strict({Double, Double}, kDoubleType, [](double y, double x) { return std::atan2(y, x); });
  add({{"sinh"}, "SINH(x)", "The hyperbolic sine.", {"ROUND(SINH(1), 4)", "1.1752"}}, std::sinh);
  add({{"cosh"}, "COSH(x)", "The hyperbolic cosine.", {"ROUND(COSH(1), 4)", "1.5431"}}, std::cosh);
  add({{"tanh"}, "TANH(x)", "The hyperbolic tangent.", {"ROUND(TANH(1), 4)", "0.7616"}}, std::tanh);
  add({{"coth"}, "COTH(x)", "1 / TANH(x).", {"ROUND(COTH(1), 4)", "1.313"}},
      reciprocal_of<std::tanh>);
  add({{"sech"}, "SECH(x)", "1 / COSH(x).", {"ROUND(SECH(1), 4)", "0.6481"}},
      reciprocal_of<std::cosh>);
  add({{"csch"}, "CSCH(x)", "1 / SINH(x).", {"ROUND(CSCH(1), 4)", "0.8509"}},
      reciprocal_of<std::sinh>);
  add({{"asinh"}, "ASINH(x)", "The inverse of SINH.", {"ROUND(ASINH(1), 4)", "0.8814"}},
      std::asinh);
  registry
      .add({{"acosh"},
            "ACOSH(x)",
            "The inverse of COSH. Fails below 1.",
            {"ROUND(ACOSH(2), 4)", "1.317"}})
      .strict({Double}, kDoubleType,
              [](double x) { return if_not_negative(x - 1, std::acosh(x)); });
  registry
      .add({{"atanh"},
            "ATANH(x)",
            "The inverse of TANH. Fails outside -1 to 1.",
            {"ATANH(1)", "inf"}})
      .strict({Double}, kDoubleType,
              [](double x) { return if_not_negative(1 - std::abs(x), std::atanh(x)); });
  registry.add({{"degrees"}, "DEGREES(x)", "Radians as degrees.", {"DEGREES(PI)", "180.0"}})
      .strict({Double}, kDoubleType, [](double x) { return x * kDegreesPerRadian; });
  registry.add({{"radians"}, "RADIANS(x)", "Degrees as radians.", {"RADIANS(180) = PI", "true"}})
      .strict({Double}, kDoubleType, [](double x) { return x * (std::numbers::pi / 180); });
  registry.add({{"pi"}, "PI", "The constant.", {"PI", "3.141592653589793"}})
      .overload({}, [](CallBuilder& call) {
        return make_constant(kDoubleType, std::numbers::pi, call.span);
      });
}

}  // namespace

void register_float_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Floating point");
  registry.add({{"is_nan"}, "IS_NAN(x)", "Whether `x` is NaN.", {"IS_NAN(0e0 / 0)", "true"}})
      .strict({Float}, kBooleanType, [](double x) { return std::isnan(x); });
  registry.add({{"is_inf"}, "IS_INF(x)", "Whether `x` is infinite.", {"IS_INF(1e0 / 0)", "true"}})
      .strict({Float}, kBooleanType, [](double x) { return std::isinf(x); });
  registry
      .add({{"finite_or_null"},
            "FINITE_OR_NULL(x)",
            "`x`, or NULL if it is infinite or NaN.",
            {"FINITE_OR_NULL(1e0 / 0)", "NULL"}})
      .overload({Float}, [](CallBuilder& call) {
        return call.strict(call.type(0), [](double x) {
          return std::isfinite(x) ? std::optional(x) : std::nullopt;
        });
      });
  register_powers(registry);
  register_trigonometry(registry);
}

}  // namespace frun
