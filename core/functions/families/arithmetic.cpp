// Arithmetic on numbers. Result types are Calcite's, and so Feldera's.

#include <cmath>

#include "core/data/decimal.hpp"
#include "core/functions/checked_math.hpp"
#include "core/functions/constant_divisor.hpp"
#include "core/functions/families/families.hpp"

namespace frun {
namespace {

/// The types of two exact operands, as DECIMAL.
struct DecimalOperands {
  DataType a;
  DataType b;
  /// Both are stored in 64 bits.
  bool narrow;

  explicit DecimalOperands(const CallBuilder& call)
      : a(as_decimal(call.type(0))),
        b(as_decimal(call.type(1))),
        narrow(call.type(0).physical() == Physical::Int64 &&
               call.type(1).physical() == Physical::Int64) {}
};

DataType wider_operand_type(const CallBuilder& call) {
  return *common_type(call.type(0), call.type(1));
}

int128 product_of_words(int128 a, int128 b) {
  return int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b);
}

ExprPtr bind_decimal_sum(const CallBuilder& call, int sign) {
  const auto [a, b, narrow] = DecimalOperands(call);
  const int scale = std::max(a.scale, b.scale);
  const int precision = std::max(whole_digits(a), whole_digits(b)) + scale + 1;
  const DataType type = capped_decimal(precision, scale);
  const int128 a_factor = power_of_ten(scale - a.scale);
  const int128 b_factor = sign * power_of_ten(scale - b.scale);
  if (type.physical() == Physical::Int64) {
    return call.strict(type,
                       [m = static_cast<int64_t>(a_factor), n = static_cast<int64_t>(b_factor)](
                           int64_t x, int64_t y) { return x * m + y * n; });
  }
  const bool small_factors = fits_int64(a_factor) && fits_int64(b_factor);
  return call.strict(
      type,
      [=, s = a.scale, t = b.scale](int128 x, int128 y) -> Checked<int128> {
        if (small_factors && fits_int64(x) && fits_int64(y)) {
          return product_of_words(x, a_factor) + product_of_words(y, b_factor);
        }
        return value_or_fault(add_decimals({x, s}, {sign * y, t}));
      },
      precision > kMaxDecimalPrecision);
}

ExprPtr bind_decimal_product(CallBuilder& call) {
  const auto [a, b, narrow] = DecimalOperands(call);
  const DataType type = capped_decimal(a.precision + b.precision, a.scale + b.scale);
  if (type.physical() == Physical::Int64) {
    return call.strict(type, [](int64_t x, int64_t y) { return x * y; });
  }
  if (narrow) return call.strict(type, [](int64_t x, int64_t y) { return int128{x} * y; });
  return call.strict(
      type,
      [s = a.scale, t = b.scale, scale = type.scale](int128 x, int128 y) -> Checked<int128> {
        if (s + t == scale && fits_int64(x) && fits_int64(y)) return product_of_words(x, y);
        return value_or_fault(multiply_decimals({x, s}, {y, t}, scale));
      },
      whole_digits(a) + whole_digits(b) > whole_digits(type));
}

ExprPtr bind_decimal_quotient(CallBuilder& call) {
  constexpr int kLeastScale = 6;
  const auto [a, b, narrow] = DecimalOperands(call);
  const int whole = whole_digits(a) + b.scale;
  const int scale = std::max(kLeastScale, a.scale + b.precision + 1);
  const bool has_room = whole + scale <= kMaxDecimalPrecision - kLeastScale;
  const DataType type = capped_decimal(whole + scale, has_room ? scale : kLeastScale);
  return call.strict(
      type,
      [s = a.scale, t = b.scale, scale = type.scale](int128 x, int128 y) -> Checked<int128> {
        if (y == 0) return Fault::DivisionByZero;
        return value_or_fault(divide_decimals({x, s}, {y, t}, scale));
      },
      call.exact_constant(1).value_or(0) == 0 || whole > whole_digits(type));
}

ExprPtr bind_decimal_remainder(CallBuilder& call) {
  const auto [a, b, narrow] = DecimalOperands(call);
  const int scale = std::max(a.scale, b.scale);
  const DataType type =
      scale == 0 ? call.type(1)
                 : decimal_type(std::min(whole_digits(a), whole_digits(b)) + scale, scale);
  return call.strict(
      type,
      [s = a.scale, t = b.scale](int128 x, int128 y) -> Checked<int128> {
        if (y == 0) return Fault::DivisionByZero;
        return decimal_remainder({x, s}, {y, t});
      },
      call.exact_constant(1).value_or(0) == 0 || type.is_unsigned());
}

ExprPtr bind_integer_quotient(CallBuilder& call) {
  const DataType type = wider_operand_type(call);
  const auto divisor = static_cast<int64_t>(call.exact_constant(1).value_or(0));
  if (divisor > 1) {
    return call.strict(type, [by = ConstantDivisor(divisor)](int64_t x, int64_t /*divisor*/) {
      return by.quotient(x);
    });
  }
  return call.strict(
      type,
      [](int64_t x, int64_t y) -> Checked<int64_t> {
        if (y == 0) return Fault::DivisionByZero;
        return y == -1 ? kCheckedNegate(x) : x / y;
      },
      divisor == 0 || divisor == -1);
}

ExprPtr bind_integer_remainder(CallBuilder& call) {
  const auto divisor = static_cast<int64_t>(call.exact_constant(1).value_or(0));
  if (divisor > 1) {
    return call.strict(call.type(1),
                       [by = ConstantDivisor(divisor)](int64_t x, int64_t /*divisor*/) {
                         return by.remainder(x);
                       });
  }
  return call.strict(
      call.type(1),
      [](int64_t x, int64_t y) -> Checked<int64_t> {
        if (y == 0) return Fault::DivisionByZero;
        return y == -1 ? 0 : x % y;
      },
      divisor == 0);
}

/// The operands may differ in sign, so any result may lie outside its type.
ExprPtr bind_unsigned_operator(const CallBuilder& call) {
  const char operation = call.name.front();
  return call.strict(operation == '%' ? call.type(1) : wider_operand_type(call),
                     [operation](int128 x, int128 y) -> Checked<int128> {
                       if (operation == '+') return x + y;
                       if (operation == '-') return x - y;
                       if (operation == '*') {
                         int128 product = 0;
                         const bool overflowed = __builtin_mul_overflow(x, y, &product);
                         return {product, overflowed};
                       }
                       if (y == 0) return Fault::DivisionByZero;
                       return operation == '/' ? x / y : x % y;
                     });
}

/// `bind`, unless both operands are integers and one is unsigned.
FunctionRegistry::Binder or_unsigned(FunctionRegistry::Binder bind) {
  return [bind = std::move(bind)](CallBuilder& call) {
    const DataType& a = call.type(0);
    const DataType& b = call.type(1);
    const bool is_unsigned =
        a.is_integer() && b.is_integer() && (a.is_unsigned() || b.is_unsigned());
    return is_unsigned ? bind_unsigned_operator(call) : bind(call);
  };
}

template <class Fn>
FunctionRegistry::Binder in_wider_type(Fn fn) {
  return [fn](CallBuilder& call) { return call.strict(wider_operand_type(call), fn); };
}

template <class Fn>
FunctionRegistry::Binder in_own_type(Fn fn) {
  return [fn](CallBuilder& call) { return call.strict(call.type(0), fn); };
}

template <class Fn>
FunctionRegistry::Binder negation(Fn fn) {
  return [fn](CallBuilder& call) {
    if (call.type(0).is_unsigned()) {
      call.refuse("an unsigned value cannot be negated", "CAST it to a signed type first");
    }
    return call.strict(call.type(0), fn);
  };
}

/// Adds the overloads of an operator on two numbers. A REAL and an integer make a REAL.
void add_operator(FunctionRegistry::Entry& entry, FunctionRegistry::Binder integers,
                  FunctionRegistry::Binder decimals, const FunctionRegistry::Binder& floats) {
  using enum Takes;
  const auto mixed = [floats](CallBuilder& call) {
    unify(call.args, call.span);
    return floats(call);
  };
  entry.overload({Integer, Integer}, or_unsigned(std::move(integers)))
      .overload({Exact, Exact}, or_unsigned(std::move(decimals)))
      .overload({Float, Float}, floats)
      .overload({Float, Integer}, mixed)
      .overload({Integer, Float}, mixed);
}

ExprPtr bind_div_null(CallBuilder& call) {
  return call.composed(
      [&](const std::vector<ExprPtr>& args) {
        const ExprPtr quotient = make_call("/", args, call.span);
        return quotient->type.is_float() ? make_call("finite_or_null", {quotient}) : quotient;
      },
      CallBuilder::OnFault::Null);
}

ExprPtr bind_exact_sign(CallBuilder& call) {
  const DataType& from = call.type(0);
  const bool holds_one = whole_digits(from) > 0;
  const DataType type = holds_one ? from : decimal_type(1, 0);
  return call.strict(type, [one = power_of_ten(type.scale)](int128 x) {
    return x == 0 ? 0 : (x < 0 ? -one : one);
  });
}

void register_sign_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.add({{"-"}, "-x", "The number or interval with the other sign.", {"-(2 - 3)", "1"}})
      .overload({Integer}, negation(kCheckedNegate))
      .overload({Exact}, negation([](int128 x) { return -x; }))
      .overload({Float}, in_own_type([](double x) { return -x; }))
      .overload({ShortInterval}, negation(kCheckedNegate))
      .overload({LongInterval}, negation(kCheckedNegate));
  registry.add({{"abs"}, "ABS(x)", "The number or interval without its sign.", {"ABS(-7)", "7"}})
      .overload({Integer}, in_own_type(kCheckedAbs))
      .overload({Exact}, in_own_type([](int128 x) { return x < 0 ? -x : x; }))
      .overload({Float}, in_own_type([](double x) { return std::abs(x); }))
      .overload({ShortInterval}, in_own_type(kCheckedAbs))
      .overload({LongInterval}, in_own_type(kCheckedAbs));
  registry.add({{"sign"}, "SIGN(x)", "-1, 0 or 1, in the type of `x`.", {"SIGN(-2.5)", "-1.0"}})
      .overload({Exact}, bind_exact_sign)
      .overload({Float}, in_own_type([](double x) { return x < 0 ? -1.0 : (x > 0 ? 1.0 : x); }));
}

}  // namespace

void register_arithmetic_functions(FunctionRegistry& registry) {
  registry.begin_family("Arithmetic");
  add_operator(
      registry.add({{"+"}, "a + b", "The sum.", {"0.1 + 0.25", "0.35"}}),
      in_wider_type(kCheckedAdd), [](CallBuilder& call) { return bind_decimal_sum(call, 1); },
      in_wider_type([](double a, double b) { return a + b; }));
  add_operator(
      registry.add({{"-"}, "a - b", "The difference.", {"1 - 0.25", "0.75"}}),
      in_wider_type(kCheckedSubtract), [](CallBuilder& call) { return bind_decimal_sum(call, -1); },
      in_wider_type([](double a, double b) { return a - b; }));
  add_operator(registry.add({{"*"}, "a * b", "The product.", {"0.908 * 1000", "908.000"}}),
               in_wider_type(kCheckedMultiply), bind_decimal_product,
               in_wider_type([](double a, double b) { return a * b; }));
  add_operator(registry.add({{"/"},
                             "a / b",
                             "The quotient. Integers and decimals round towards zero.",
                             {"-7 / 2", "-3"}}),
               bind_integer_quotient, bind_decimal_quotient,
               in_wider_type([](double a, double b) { return a / b; }));
  add_operator(registry.add({{"%", "mod"},
                             "a % b, MOD(a, b)",
                             "The remainder, with the sign of `a`.",
                             {"MOD(-8, 3)", "-2"}}),
               bind_integer_remainder, bind_decimal_remainder,
               in_wider_type([](double a, double b) { return std::fmod(a, b); }));
  auto& div_null = registry.add({{"div_null"},
                                 "DIV_NULL(a, b)",
                                 "`a / b`, or NULL where that fails or is not finite.",
                                 {"DIV_NULL(1, 0)", "NULL"}});
  div_null.overload({Takes::Integer, Takes::Integer}, bind_div_null);
  for (const Takes dividend :
       {Takes::Exact, Takes::Float, Takes::ShortInterval, Takes::LongInterval}) {
    div_null.overload({dividend, Takes::Exact}, bind_div_null)
        .overload({dividend, Takes::Float}, bind_div_null);
  }
  register_sign_functions(registry);
}

}  // namespace frun
