// What must hold for every function and cast, whatever it computes.

#include "core/functions/registry.hpp"
#include "core/sql/diagnostic.hpp"
#include "tests/unit/functions/sample_batch.hpp"

namespace frun {
namespace {

constexpr size_t kLawRows = 70;

const std::vector<DataType>& law_types() {
  using enum IntervalUnit;
  static const std::vector<DataType> types{
      {},
      kBooleanType,
      {TypeId::TinyInt},
      kIntegerType,
      kBigIntType,
      {TypeId::UTinyInt},
      {TypeId::UInteger},
      {TypeId::UBigInt},
      kTimestampTzType,
      kUuidType,
      kVariantType,
      array_type(kIntegerType),
      array_type(kVarcharType),
      array_type(array_type(kDoubleType)),
      map_type(kVarcharType, kBigIntType),
      map_type(kIntegerType, kVariantType),
      row_type({{"a", kIntegerType}, {"b", array_type(kVarcharType)}}),
      decimal_type(2, 2),
      decimal_type(9, 3),
      decimal_type(18, 0),
      decimal_type(25, 5),
      decimal_type(38, 0),
      decimal_type(38, 30),
      {TypeId::Real},
      kDoubleType,
      {TypeId::Char, 40},
      kVarcharType,
      kVarbinaryType,
      kDateType,
      kTimeType,
      kTimestampType,
      kDayToSecondType,
      {TypeId::ShortInterval, 0, 0, Hour, Hour},
      {TypeId::LongInterval, 0, 0, Year, Year},
      {TypeId::LongInterval, 0, 0, Month, Month}};
  return types;
}

bool suits_parameter(Takes takes, const DataType& type) {
  switch (takes) {
    case Takes::Boolean: return type == kBooleanType;
    case Takes::Integer: return type.is_integer();
    case Takes::Exact: return is_exact(type);
    case Takes::Float:
    case Takes::Double: return type.is_float();
    case Takes::Text: return type.is_text();
    case Takes::Binary: return type.is_binary();
    case Takes::Date: return type == kDateType;
    case Takes::Time: return type == kTimeType;
    case Takes::Timestamp: return type.is_timestamp();
    case Takes::ShortInterval: return type.id == TypeId::ShortInterval;
    case Takes::LongInterval: return type.id == TypeId::LongInterval;
    case Takes::Array: return type.id == TypeId::Array;
    case Takes::Map: return type.id == TypeId::Map;
    case Takes::Row: return type.id == TypeId::Row;
    case Takes::Variant: return type == kVariantType;
    default: return true;
  }
}

/// Random arguments, and a batch for those that are columns.
class LawSample {
 public:
  explicit LawSample(ValueSampler& sampler) : sampler_(sampler) {}

  ExprPtr column(const DataType& type, bool nullable) {
    input_.columns.push_back(sampler_.column(type, input_.size, nullable));
    return make_column(input_.columns.size() - 1, type, nullable || type.id == TypeId::Null);
  }

  ExprPtr argument(Takes takes) {
    constexpr std::array kKeywords{"both", "century", "year", "quarter", "month",      "week",
                                   "day",  "dow",     "hour", "second",  "nanosecond", "epoch"};
    if (takes == Takes::Keyword) {
      return make_constant(kVarcharType, kKeywords[sampler_.below(kKeywords.size())]);
    }
    // Comparing and choosing need arguments that are alike.
    if (takes != Takes::Any || input_.columns.empty() || sampler_.below(3) == 0) {
      do {
        type_ = law_types()[sampler_.below(law_types().size())];
      } while (!suits_parameter(takes, type_));
    }
    if (sampler_.below(3) == 0) return make_constant(type_, sampler_.value(type_));
    return column(type_, sampler_.below(2) == 0);
  }

  void check(const ExprPtr& expr) {
    INFO(expr_to_string(*expr, {}), " gives ", expr->type.to_string());
    const std::vector<std::string> whole = outcomes_of(*expr, input_);
    check_promises(*expr);
    RowMask few;
    for (size_t row = sampler_.below(9); row < input_.size; row += 9) few.set(row);
    for (const RowMask& active : {few, ~few}) {
      const std::vector<std::string> some = outcomes_of(*expr, input_, active);
      for (size_t row = 0; row < input_.size; ++row) {
        REQUIRE(some[row] == (active.test(row) ? whole[row] : "-"));
      }
    }
    few.for_each([&](size_t row) { check_folding(expr, row, whole[row]); });
  }

 private:
  void check_promises(const Expr& expr) const {
    RowErrors errors;
    const Column result = evaluate(expr, input_, RowMask::all(), errors);
    REQUIRE((expr.can_fail || errors.list.empty()));
    (RowMask::first(input_.size) & ~errors.rows).for_each([&](size_t row) {
      REQUIRE((expr.nullable || !result.is_null(row)));
      // Storing a value anew makes it canonical, or zero if it is NULL.
      const Column stored = Column::constant(result.physical(), result.value(row));
      with_physical(result.physical(), [&]<class T>() {
        if constexpr (std::is_same_v<T, double>) {
          REQUIRE(result.view<uint64_t>()[row] == stored.view<uint64_t>()[0]);
        } else {
          REQUIRE((result.view<T>()[row] == stored.view<T>()[0]));
        }
      });
      if (is_exact(expr.type) && !result.is_null(row)) {
        REQUIRE(parse_value(expr.type, format_value(expr.type, result.value(row))));
      }
    });
  }

  /// With a row's values as constants, the expression has that row's outcome. A NULL constant may
  /// spare it a fault in another argument.
  void check_folding(const ExprPtr& expr, size_t row, const std::string& outcome) const {
    const ExprPtr folded = substitute(expr, [&](const Expr& column) {
      return make_constant(column.type, input_.columns[column.column].value(row));
    });
    INFO("with constants: ", expr_to_string(*folded, {}));
    REQUIRE((folded->type == expr->type));
    if (expr->can_fail && folded->kind == ExprKind::Constant && folded->nullable) return;
    REQUIRE(outcomes_of(*folded, Batch{.size = 1})[0] == outcome);
  }

  ValueSampler& sampler_;
  Batch input_{.size = kLawRows};
  DataType type_;
};

/// False if the arguments were refused.
bool check_random_call(std::string_view name, std::span<const Takes> parameters,
                       ValueSampler& sampler) {
  LawSample sample(sampler);
  std::vector<ExprPtr> args;
  for (size_t i = 0; i < parameters.size(); ++i) {
    args.push_back(sample.argument(parameters[parameters[i] == Takes::More ? i - 1 : i]));
  }
  // A count must be small, or the result would be huge.
  const bool counts = name.ends_with("repeat") || name == "array_insert" || name == "sequence";
  for (size_t i = 0; counts && i < args.size(); ++i) {
    if (parameters[i] != Takes::Integer) continue;
    args[i] = make_call("%", {args[i], sample_constant(kIntegerType, "9")});
  }
  if (name == "[]" && parameters[0] == Takes::Row) args[1] = sample_constant(kIntegerType, "2");
  if (name == "map" && !args.empty()) args.push_back(args[1]);
  ExprPtr call;
  try {
    call = make_call(name, args);
  } catch (const DiagnosticError&) {
    return false;
  }
  sample.check(call);
  return true;
}

TEST_CASE("every function keeps its promises, on any rows and with any constants") {
  ValueSampler sampler(1);
  for (const FunctionRegistry::Entry& entry : builtin_functions().entries()) {
    const std::string name(entry.info.names.front());
    CAPTURE(name);
    for (const FunctionRegistry::Overload& overload : entry.overloads) {
      const int wanted = 2 + 3 * static_cast<int>(overload.parameters.size());
      int checked = 0;
      for (int attempt = 0; attempt < 2000 && checked < wanted; ++attempt) {
        checked += check_random_call(name, overload.parameters, sampler) ? 1 : 0;
      }
      CHECK(checked > 0);
    }
  }
}

TEST_CASE("every function that takes a lambda keeps its promises") {
  ValueSampler sampler(5);
  for (const FunctionRegistry::Entry& entry : builtin_functions().entries()) {
    for (int round = 0; entry.lambda && round < 6; ++round) {
      const std::string_view name = entry.info.names.front();
      LawSample sample(sampler);
      const ExprPtr subject = sample.argument(entry.lambda->subject);
      const std::vector<ExprPtr> parameters =
          make_lambda_parameters(name, subject, entry.lambda->parameters(subject->type).size());
      // Reads a parameter and a column, and fails on some rows.
      const ExprPtr inverse = make_call(
          "/", {sample_constant(kIntegerType, "1"), sample.column({TypeId::TinyInt}, true)});
      const ExprPtr body = make_or({make_call("is_null", {parameters.back()}),
                                    make_call("=", {inverse, sample_constant(kIntegerType, "0")})});
      CHECK(reads_lambda_parameter(*body));
      const ExprPtr call = make_lambda_call(name, subject, parameters, body);
      CHECK(!reads_lambda_parameter(*call));
      sample.check(call);
    }
  }
}

TEST_CASE("lambdas are compared and written by their bodies") {
  const Schema input{{"a", array_type(kIntegerType)}, {"n", kIntegerType}};
  const ExprPtr array = make_column(0, input[0].type, true);
  const auto table = [&](std::string_view operation) {
    const std::vector<ExprPtr> outer = make_lambda_parameters("transform", array, 1);
    const std::vector<ExprPtr> inner = make_lambda_parameters("transform", array, 1);
    const ExprPtr cell = make_call(
        "+", {make_call(operation, {outer[0], inner[0]}), make_column(1, kIntegerType, true)});
    return make_lambda_call("transform", array, outer,
                            make_lambda_call("transform", array, inner, cell));
  };
  CHECK(expr_to_string(*table("*"), input) ==
        "TRANSFORM(a, x1 -> TRANSFORM(a, x2 -> (x1 * x2) + n))");
  CHECK(same_expr(*table("*"), *table("*")));
  CHECK(!same_expr(*table("*"), *table("-")));
}

TEST_CASE("every cast keeps its promises") {
  ValueSampler sampler(2);
  size_t checked = 0;
  for (const DataType& from : law_types()) {
    for (const DataType& to : law_types()) {
      LawSample sample(sampler);
      const ExprPtr value = sample.column(from, checked % 2 == 0);
      try {
        sample.check(make_cast(value, to));
      } catch (const DiagnosticError&) {
        continue;
      }
      const ExprPtr safe = make_cast(value, to, {}, true);
      CHECK(!safe->can_fail);
      if (safe->name == "safe_cast") sample.check(safe);
      ++checked;
    }
  }
  CHECK(checked > 350);
}

}  // namespace
}  // namespace frun
