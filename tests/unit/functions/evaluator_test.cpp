#include <thread>

#include "core/functions/coercion.hpp"
#include "core/sql/diagnostic.hpp"
#include "tests/unit/functions/sample_batch.hpp"

namespace frun {
namespace {

using Outcomes = std::vector<std::string>;

ExprPtr int_literal(int64_t value) { return make_constant(kIntegerType, value); }
ExprPtr column_x() { return make_column(0, kIntegerType, true); }
ExprPtr x_is(std::string_view comparison, int64_t value) {
  return make_call(comparison, {column_x(), int_literal(value)});
}
/// Fails where x is 0.
ExprPtr six_over_x() { return make_call("/", {int_literal(6), column_x()}); }
ExprPtr quotient_is_large() { return make_call(">", {six_over_x(), int_literal(2)}); }
Batch some_integers() { return sample_batch(kIntegerType, {"0", "1", "6", "NULL"}); }

std::string sql_text(const ExprPtr& expr) { return expr_to_string(*expr, {{"x", kIntegerType}}); }

TEST_CASE("AND and OR follow three-valued logic") {
  Batch input = sample_batch(
      kBooleanType, {"true", "true", "true", "false", "false", "false", "NULL", "NULL", "NULL"});
  input.columns.push_back(sample_batch(kBooleanType, {"true", "false", "NULL", "true", "false",
                                                      "NULL", "true", "false", "NULL"})
                              .columns[0]);
  const std::vector operands{make_column(0, kBooleanType, true),
                             make_column(1, kBooleanType, true)};
  CHECK(outcomes_of(*make_and(operands), input) ==
        Outcomes{"true", "false", "NULL", "false", "false", "false", "NULL", "false", "NULL"});
  CHECK(outcomes_of(*make_or(operands), input) ==
        Outcomes{"true", "true", "true", "true", "false", "NULL", "true", "NULL", "NULL"});
}

TEST_CASE("an operand that decides hides the fault of another, in either order") {
  const Batch input = some_integers();
  const Outcomes both{"false", "true", "false", "NULL"};
  CHECK(outcomes_of(*make_and({x_is("<>", 0), quotient_is_large()}), input) == both);
  CHECK(outcomes_of(*make_and({quotient_is_large(), x_is("<>", 0)}), input) == both);
  CHECK(outcomes_of(*make_or({quotient_is_large(), x_is("=", 0)}), input) ==
        Outcomes{"true", "true", "false", "NULL"});
  const ExprPtr never_null = make_call("is_true", {quotient_is_large()});
  CHECK(outcomes_of(*make_and({never_null, x_is("<", 5)}), input)[0] == "division by zero");
}

TEST_CASE("a filter reports only the faults of rows that nothing excludes") {
  const Batch input = some_integers();
  const ExprPtr null_at_zero =
      make_call(">", {make_call("nullif", {column_x(), int_literal(0)}), int_literal(0)});
  for (const auto& conjuncts :
       {std::vector{quotient_is_large(), null_at_zero},
        std::vector{null_at_zero, quotient_is_large()},
        std::vector{make_or({make_and({quotient_is_large(), null_at_zero}), x_is("=", 9)})}}) {
    RowErrors errors;
    CHECK(evaluate_filter(conjuncts, input, errors).word(0) == 0b0010);
    CHECK(errors.list.empty());
  }
  RowErrors errors;
  const std::vector conjuncts{quotient_is_large(), x_is("<", 5)};
  CHECK(evaluate_filter(conjuncts, input, errors).word(0) == 0b0010);
  REQUIRE(errors.list.size() == 1);
  CHECK(errors.list[0].row == 0);
  CHECK(sql_text({ExprPtr(), errors.list[0].expr}) == "6 / x");
}

TEST_CASE("CASE and COALESCE evaluate only what they use") {
  const Batch input = some_integers();
  CHECK(outcomes_of(*make_case({x_is("=", 0), int_literal(-1), six_over_x()}), input) ==
        Outcomes{"-1", "6", "1", "NULL"});
  const ExprPtr failure = make_call("/", {int_literal(1), int_literal(0)});
  CHECK(outcomes_of(*make_case({x_is("=", 6), failure, column_x()}), input) ==
        Outcomes{"0", "1", "division by zero", "NULL"});
  CHECK(outcomes_of(*make_call("coalesce", {column_x(), failure}), input) ==
        Outcomes{"0", "1", "6", "division by zero"});
}

TEST_CASE("a result outlives the strings it was made of") {
  const std::string text = "long enough to be kept apart";
  RowErrors errors;
  const ExprPtr upper = make_call("upper", {make_column(0, kVarcharType, true)});
  const Column result =
      evaluate(*make_call("coalesce", {make_call("substring", {upper, int_literal(6)}),
                                       make_constant(kVarcharType, text)}),
               sample_batch(kVarcharType, {text, "NULL"}), RowMask::all(), errors);
  CHECK(format_value(kVarcharType, result.value(0)) == "ENOUGH TO BE KEPT APART");
  CHECK(format_value(kVarcharType, result.value(1)) == text);
}

TEST_CASE("threads share an expression") {
  const ExprPtr match = make_call(
      "rlike", {make_column(0, kVarcharType, false), sample_constant(kVarcharType, "^a+$")});
  const Batch input = sample_batch(kVarcharType, {"aa", "ab"});
  std::array<uint64_t, 3> matched{};
  std::vector<std::thread> threads;
  threads.reserve(matched.size());
  for (uint64_t& rows : matched) {
    threads.emplace_back([&] {
      RowErrors errors;
      rows = evaluate_filter({&match, 1}, input, errors).word(0);
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(matched == std::array<uint64_t, 3>{1, 1, 1});
}

TEST_CASE("only what can fail says so") {
  const ExprPtr price = make_column(0, kBigIntType, false);
  const ExprPtr time = make_column(0, kTimestampType, false);
  const ExprPtr text = make_column(0, kVarcharType, false);
  for (const ExprPtr& expr :
       {make_cast(column_x(), kBigIntType), make_cast(price, decimal_type(21, 2)),
        make_cast(time, kDateType), make_cast(price, kVarcharType),
        make_cast(text, kIntegerType, {}, true), make_call("/", {price, int_literal(-2)}),
        make_call("mod", {price, int_literal(123)}),
        make_call("like", {text, sample_constant(kVarcharType, "a_")}),
        make_call("*", {sample_constant(decimal_type(4, 3), "0.908"), price}),
        make_call("<", {make_column(0, decimal_type(38, 0), true),
                        make_column(1, decimal_type(5, 2), true)}),
        make_call("format_timestamp", {sample_constant(kVarcharType, "%H:%M"), time})}) {
    CHECK_MESSAGE(!expr->can_fail, sql_text(expr));
  }
  for (const ExprPtr& expr :
       {make_cast(price, kIntegerType), make_call("/", {price, int_literal(-1)}),
        make_call("%", {price, price}), make_call("rlike", {text, text}), quotient_is_large()}) {
    CHECK_MESSAGE(expr->can_fail, sql_text(expr));
  }
}

TEST_CASE("substituting derives an expression anew") {
  const ExprPtr sum = make_call("+", {column_x(), int_literal(1)});
  const ExprPtr required =
      substitute(sum, [](const Expr&) { return make_column(0, kIntegerType, false); });
  CHECK(sum->nullable);
  CHECK(!required->nullable);
  CHECK(same_expr(*sum, *required));
  CHECK(sql_text(substitute(make_and({x_is(">", 1), make_column(1, kBooleanType, true)}),
                            [](const Expr& column) {
                              return column.column == 0 ? int_literal(2) : x_is("=", 3);
                            })) == "x = 3");
}

TEST_CASE("expressions read as SQL") {
  const ExprPtr sum = make_call("+", {column_x(), int_literal(1)});
  CHECK(sql_text(make_call("*", {sum, make_call("-", {column_x()})})) == "(x + 1) * (-x)");
  CHECK(sql_text(make_and({make_or({x_is("<", 1), x_is(">", 2)}), x_is("<>", 0)})) ==
        "(x < 1 OR x > 2) AND x <> 0");
  CHECK(
      sql_text(make_call("not", {make_call("in", {column_x(), int_literal(1), int_literal(2)})})) ==
      "NOT (x IN (1, 2))");
  CHECK(sql_text(make_case({x_is("=", 0), sum, make_constant({}, {})})) ==
        "CASE WHEN x = 0 THEN x + 1 ELSE NULL END");
  CHECK(sql_text(make_call("year", {make_cast(column_x(), kTimestampType)})) ==
        "EXTRACT(YEAR FROM CAST(x AS TIMESTAMP))");
  CHECK(sql_text(make_call("=", {column_x(), sample_constant(decimal_type(2, 1), "2.0")})) ==
        "x = 2");
}

TEST_CASE("a wrong call is refused with a hint") {
  const auto hint = [](std::string_view name, const std::vector<ExprPtr>& args) {
    try {
      make_call(name, args);
    } catch (const DiagnosticError& error) {
      return error.diagnostics().front().message + " / " + error.diagnostics().front().hint;
    }
    return std::string();
  };
  CHECK(hint("uper", {}) ==
        R"(function "uper" is unknown or not supported / did you mean "upper"?)");
  CHECK(hint("left", {column_x()}) ==
        R"(cannot apply "left" to (INTEGER) / "left" takes (string, integer); (binary, integer))");
}

}  // namespace
}  // namespace frun
