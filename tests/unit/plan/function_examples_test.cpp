// Functions and casts as a user writes them: the manual's examples, and cases at the edges.

#include <doctest/doctest.h>

#include "core/data/text.hpp"
#include "core/functions/registry.hpp"
#include "core/plan/binder.hpp"

namespace frun {
namespace {

enum class ExampleAspect : uint8_t { Value, Type };

/// The value or type of a constant expression, its fault, or the reason why it is refused.
std::string example_outcome(std::string_view sql, ExampleAspect aspect) {
  Diagnostics diagnostics;
  const Program program =
      bind_program(SourceText::file("example.sql",
                                    "CREATE LOCAL VIEW v AS SELECT " + std::string(sql) + " AS x;"),
                   {}, diagnostics);
  if (!diagnostics.empty()) return diagnostics.front().message;
  const Expr& expr = *std::get<ProjectNode>(program.views.at(0).root->op).exprs.at(0);
  if (aspect == ExampleAspect::Type) return expr.type.to_string();
  RowErrors errors;
  const Column result = evaluate(expr, Batch{.size = 1}, RowMask::all(), errors);
  return errors.list.empty() ? format_value(expr.type, result.value(0))
                             : std::string(describe(errors.list.front().fault));
}

void check_examples(std::initializer_list<FunctionInfo::Example> examples,
                    ExampleAspect aspect = ExampleAspect::Value) {
  for (const FunctionInfo::Example& example : examples) {
    const std::string sql(example.sql);
    CHECK_MESSAGE(example_outcome(sql, aspect) == std::string(example.result), sql);
  }
}

TEST_CASE("the example of every function gives its result") {
  for (const FunctionRegistry::Entry& entry : builtin_functions().entries()) {
    check_examples({entry.info.example});
  }
}

TEST_CASE("the types of results") {
  check_examples({{"1::TINYINT + 1::SMALLINT", "SMALLINT"},
                  {"MOD(1::BIGINT, 123)", "INTEGER"},
                  {"0.908::DECIMAL(4, 3) * 1::BIGINT", "DECIMAL(23, 3)"},
                  {"1::DECIMAL(10, 2) - 1::DECIMAL(5, 4)", "DECIMAL(13, 4)"},
                  {"1::DECIMAL(10, 2) / 3", "DECIMAL(21, 13)"},
                  {"1::DECIMAL(38, 2) / 3", "DECIMAL(38, 6)"},
                  {"1::REAL * 2", "REAL"},
                  {"1::REAL * 2.0", "DOUBLE"},
                  {"NULL + 1::BIGINT", "BIGINT"},
                  {"COALESCE(1, 2.50)", "DECIMAL(12, 2)"},
                  {"COALESCE(DATE '2024-01-01', '2024-01-02')", "DATE"},
                  {"CASE WHEN TRUE THEN 1 ELSE 'many' END", "VARCHAR"}},
                 ExampleAspect::Type);
}

TEST_CASE("numbers at their edges") {
  check_examples({
      {"127::TINYINT + 1::TINYINT", "overflow"},
      {"-2147483648 / -1", "overflow"},
      {"-9223372036854775808 % -1", "0"},
      {"ABS(-9223372036854775808)", "overflow"},
      {"DIV_NULL(-2147483648, -1)", "NULL"},
      {"1.0 / 0", "division by zero"},
      {"2.0 / 3", "0.666666666666"},
      {"-7.5 % 2", "-1.5"},
      {"99999999999999999999999999999999999999 + 1", "overflow"},
      {"10000000000000000000000000000000000000 - 0.1", "9999999999999999999999999999999999999.9"},
      {"0.5::DECIMAL(38, 37) * 0.5::DECIMAL(38, 37) = 0.25", "true"},
      {"99999999999999999999999999999999999999 > 0.5", "true"},
      {"NULL::DECIMAL(38, 0) IS NOT DISTINCT FROM NULL::DECIMAL(5, 2)", "true"},
      {"9007199254740993 = 9007199254740992.0", "false"},
      {"0.1::REAL + 0.2::REAL", "0.3"},
      {"-0e0", "0.0"},
      {"ROUND(9.9)", "10.0"},
      {"ROUND(-2.5e0)", "-3.0"},
      {"ROUND(1250, -2)", "1300"},
      {"ROUND(1.5, -100)", "0.0"},
      {"ROUND(1e300, 100)", "1e300"},
      {"CEIL(0.1::DECIMAL(1, 1))", "1"},
      {"ACOSH(0.5)", "invalid argument"},
      {"ATANH(-1.5)", "invalid argument"},
      {"CBRT(27)", "3.0"},
      {"CBRT(10192)", "21.681357558087388"},
      {"LN(-1)", "invalid argument"},
      {"'1.5' + 1", "2.5"},
      {"1 = '1.4'", "false"},
      {"1 = 'one'", "cannot read 'one' as INTEGER"},
      {"1 IN (2, NULL)", "NULL"},
      {"1 IN (1.5, 1.0, 3e0)", "true"},
      {"TRUE = 1", "cannot compare BOOLEAN with INTEGER"},
  });
}

TEST_CASE("casts at their edges") {
  check_examples({
      {"CAST(-2.9 AS INTEGER)", "-2"},
      {"CAST(1234.1264 AS DECIMAL(6, 2))", "1234.12"},
      {"CAST('1234.1264' AS DECIMAL(6, 2))", "1234.13"},
      {"CAST(1234.1 AS DECIMAL(6, 3))", "overflow"},
      {"CAST(0.29e0 AS DECIMAL(3, 2))", "0.29"},
      {"CAST(1e19 AS BIGINT)", "overflow"},
      {"CAST(1e39 AS REAL)", "inf"},
      {"CAST('1.5' AS INTEGER)", "invalid cast"},
      {"TRY_CAST('300' AS TINYINT)", "NULL"},
      {"TRY_CAST(1 / 0 AS TINYINT)", "division by zero"},
      {"CAST(1.50 AS VARCHAR)", "1.5"},
      {"CAST(TRUE AS VARCHAR(2))", "TR"},
      {"CAST('año' AS CHAR(4)) || '.'", "año ."},
      {"CAST('ab'::CHAR(4) AS VARCHAR) || '.'", "ab."},
      {"'ab'::CHAR(4) = 'ab'", "true"},
      {"'ab'::CHAR(4) = 'ab  '", "true"},
      {"CAST(258 AS BINARY(6))", "000000000102"},
      {"CAST(258 AS BINARY(1))", "02"},
      {"CAST('a' AS BINARY(2))", "6100"},
      {"CAST(x'01' AS INTEGER)", "cannot cast VARBINARY to INTEGER"},
      {"CAST(TIMESTAMP '1969-12-31 23:59:59.5' AS DATE)", "1969-12-31"},
      {"CAST(TIMESTAMP '2024-01-01 00:00:00.5' AS VARCHAR)", "2024-01-01 00:00:00.500000"},
      {"CAST(1500 AS TIMESTAMP)", "1970-01-01 00:00:01.500"},
      {"CAST(9000000000000000 AS TIMESTAMP)", "overflow"},
      {"CAST(INTERVAL '10.6' SECOND AS INTEGER)", "10"},
      {"CAST(CAST(1.5 AS INTERVAL HOUR) AS DECIMAL(3, 2))", "1.50"},
      {"CAST(INTERVAL '-1 2:03' DAY TO MINUTE AS VARCHAR)", "-1 02:03"},
  });
}

TEST_CASE("strings at their edges") {
  check_examples({
      {"SUBSTRING('añob' FROM 2 FOR 9223372036854775807)", "ñob"},
      {"SUBSTRING('abc' FROM -9223372036854775808 FOR 2)", ""},
      {"SUBSTRING('abc' FROM 2 FOR -1)", ""},
      {"SUBSTRING(x'010203' FROM -1 FOR 2)", "0102"},
      {"RIGHT('año', 2) || LEFT('a', -1) || RIGHT('b', 5)", "ñob"},
      {"OVERLAY('abc' PLACING 'x' FROM 9)", "abcx"},
      {"SPLIT_PART('aaa', 'aa', -1)", "a"},
      {"SPLIT_PART('a,b', '', 1) || SPLIT_PART('a,b', ',', 3)", "a,b"},
      {"TRIM('é' FROM 'éèé')", "è"},
      {"CONCAT_WS(NULL, 'a')", "NULL"},
      {"CONCAT_WS(',', '', NULL, '')", ","},
      {"REPEAT('ab', 9223372036854775807)", "overflow"},
      {"CHR(55296) || CHR(-1)", ""},
      {"'é' LIKE '_'", "true"},
      {R"('a\b' LIKE 'a\b')", "true"},
      {"'a' LIKE 'a#' ESCAPE '#'", "the pattern ends in its escape"},
      {"'a' RLIKE '('", "invalid regular expression: missing ): ("},
      {R"('é' RLIKE '^\u00e9$')", "true"},
      {"REGEXP_REPLACE('añb', 'a*', '-')", "-ñ-b-"},
      {"REGEXP_REPLACE('ab', '(a)', '$1a${1}$$$')", "a$$b"},
      {R"(REGEXP_REPLACE('José Núñez', '\w+', 'x'))", "x x"},
      {R"(REGEXP_REPLACE('é]1€', '[][:digit:]\W]', ''))", "é"},
      {R"('é' RLIKE '^\\w')", "false"},
      {"REGEXP_EXTRACT('ab', 'x?')", ""},
      {"REGEXP_EXTRACT('ab', '(x)?b', 1)", "NULL"},
      {"REGEXP_EXTRACT('ab', 'b', 1)", "NULL"},
      {"GUNZIP(x'1f8b08')", "invalid argument"},
      {"CONCAT_WS('@', x'0b', 5)", "0b@5"},
      {"BIN2UTF8(x'c3')", "NULL"},
      {"MD5('')", "d41d8cd98f00b204e9800998ecf8427e"},
      {"MD5(REPEAT('a', 56))", "3b0c8ac703f828b04c6c197006d17218"},
      {"MD5(REPEAT('1234567890', 8))", "57edf4a22be3c955ac49da2e2107b67a"},
  });
}

TEST_CASE("dates and times at their edges") {
  check_examples({
      {"DATE '2024-01-01' + INTERVAL '47' HOUR", "2024-01-02"},
      {"DATE '2024-01-01' - INTERVAL '47' HOUR", "2023-12-31"},
      {"TIMESTAMP '2024-03-31 10:00:00' - INTERVAL '1-1' YEAR TO MONTH", "2023-02-28 10:00:00"},
      {"TIME '10:00:00' + INTERVAL '1' MONTH", "10:00:00"},
      {"CAST((DATE '2024-03-01' - DATE '2024-02-01') DAY AS INTEGER)", "29"},
      {"(DATE '2024-03-30' - DATE '2023-01-31') YEAR TO MONTH", "+1-01"},
      {"TIMESTAMPADD(YEAR, 1000000, DATE '2024-01-01')", "overflow"},
      {"TIMESTAMPDIFF(SECOND, DATE '1900-01-01', DATE '2024-01-01')", "overflow"},
      {"TIMESTAMPDIFF(HOUR, '2020-01-02', '2020-01-01 00:00:01')", "-23"},
      {"TIMESTAMPDIFF(YEAR, DATE '2024-02-29', DATE '2023-03-01')", "0"},
      {"DATE '2024-01-01' < '2024-01-01 00:00:01'", "true"},
      {"DATE '2024-01-01' = '2024-13-01'", "cannot read '2024-13-01' as DATE"},
      {"EXTRACT(HOUR FROM TIMESTAMP '1969-12-31 23:00:00')", "23"},
      {"EXTRACT(HOUR FROM '17:23:59')", "17"},
      {"EXTRACT(MINUTE FROM INTERVAL '-1:30' HOUR TO MINUTE)", "-30"},
      {"EXTRACT(DAY FROM INTERVAL '14' MONTH)", "0"},
      {"EXTRACT(EPOCH FROM INTERVAL '2' MONTH)", "5097600"},
      {"EXTRACT(CENTURY FROM DATE '2000-12-31')", "20"},
      {"EXTRACT(EPOCH FROM DATE '1970-01-02')", "86400"},
      {"EXTRACT(YEAR FROM TIME '10:00:00')", "the unit \"year\" does not apply to TIME"},
      {"FLOOR(DATE '2024-05-04' TO WEEK)", "2024-04-28"},
      {"FLOOR(TIMESTAMP '1969-12-31 23:59:59' TO WEEK)", "1969-12-28 00:00:00"},
      {"FLOOR('2020-01-10' TO MONTH)", "2020-01-01"},
      {"CEIL(TIMESTAMP '2024-01-01 00:00:00' TO YEAR)", "2024-01-01 00:00:00"},
      {"CEIL(TIMESTAMP '2024-01-01 00:00:00.000001' TO YEAR)", "2025-01-01 00:00:00"},
      {"CEIL(TIME '23:00:01' TO HOUR)", "00:00:00"},
      {"MAKE_TIME(1, 2, 1e30)", "NULL"},
      {"CONVERT_TIMEZONE('America/New_York', 'UTC', TIMESTAMP '2024-03-10 02:30:00')", "NULL"},
      {"CONVERT_TIMEZONE('localtime', 'UTC', NULL)", "\"localtime\" is not a known time zone"},
      {"FORMAT_TIMESTAMP('%+ %s', TIMESTAMP '1969-12-31 23:59:59.25')",
       "1969-12-31T23:59:59.250+00:00 -1"},
      {"FORMAT_DATE('%Q', DATE '2024-01-01')", "the format has an unknown specifier \"%Q\""},
      {"PARSE_DATE('%F', '2023-02-29')", "NULL"},
      {"PARSE_DATE('%a %F', 'Mon 2024-05-04')", "NULL"},
      {"PARSE_TIMESTAMP('%s%.f', '86400.5')", "1970-01-02 00:00:00.500"},
      {"PARSE_TIME('%I:%M', '10:00')", "the format has too few fields to make a TIME"},
  });
}

TEST_CASE("an offset in parsed text") {
  check_examples({
      {"PARSE_TIMESTAMP('%F %R %z', '2024-05-04 01:00 +0200')", "2024-05-03 23:00:00"},
      {"PARSE_TIMESTAMP('%+', '2024-05-04T01:00:00.5-05:30')", "2024-05-04 06:30:00.500"},
      {"PARSE_TIMESTAMP('%+', '2024-05-04T01:00:00Z')", "2024-05-04 01:00:00"},
      {"PARSE_TIMESTAMP('[%F %R %z]', '[2024-05-04 01:00 -0700]')", "2024-05-04 08:00:00"},
      {"PARSE_TIMESTAMP('%F %R%:z: x', '2024-05-04 01:00+01:00: x')", "2024-05-04 00:00:00"},
      {"PARSE_TIMESTAMP('%F %R %z %Z', '2024-05-04 01:00 +0100 CET')", "2024-05-04 00:00:00"},
      {"PARSE_TIMESTAMP('%s %z', '86400 +0200')", "1970-01-02 00:00:00"},
      {"PARSE_TIMESTAMP('%F %R %z', '2024-05-04 01:00 +020')", "NULL"},
      {"PARSE_TIMESTAMP('%F %R %z', '2024-05-04 01:00')", "NULL"},
      {"PARSE_TIMESTAMP('%F %R %z', '+262142-12-31 23:30 -0100')", "NULL"},
      {"PARSE_DATE('%F %R %z', '2024-05-04 01:00 +0200')", "2024-05-04"},
  });
}

TEST_CASE("implicit conversions and casts lose no digit") {
  check_examples({
      {"CAST(0.1::DECIMAL(38, 25) AS DOUBLE)", "0.1"},
      {"CAST(0.00000000000000000000001 AS DOUBLE)", "1e-23"},
      {"CAST(9007199254740993.01 AS DOUBLE) = 9007199254740994e0", "true"},
      {"TRANSFORM(ARRAY['1.54', '1.50', '12.5'], s -> s = 1.5)", "[false,true,false]"},
  });
}

TEST_CASE("GUNZIP reads every member") {
  check_examples(
      {{"GUNZIP(x'1f8b08000000000002034b040043beb7e801000000' || "
        "x'1f8b08000000000002034b0200f9efbe7101000000')",
        "ab"}});
}

TEST_CASE("a regular expression that would not fit with Unicode classes is refused") {
  const std::string outcome =
      example_outcome(R"('a' RLIKE REPEAT('\w{1000}', 8))", ExampleAspect::Value);
  CHECK(outcome.starts_with("the regular expression is too large"));
}

TEST_CASE("unsigned integers at their edges") {
  check_examples({
      {"200::TINYINT UNSIGNED + 56::TINYINT UNSIGNED", "overflow"},
      {"1::INT UNSIGNED - 2", "overflow"},
      {"1::TINYINT UNSIGNED - 2", "-1"},
      {"5::INT UNSIGNED + -1", "4"},
      {"-4 / 2::INT UNSIGNED", "overflow"},
      {"-7 % 2::INT UNSIGNED", "overflow"},
      {"18446744073709551615::BIGINT UNSIGNED / 1", "18446744073709551615"},
      {"18446744073709551615::BIGINT UNSIGNED % 10", "5"},
      {"18446744073709551615::BIGINT UNSIGNED + 1", "overflow"},
      {"18446744073709551615::BIGINT UNSIGNED * 18446744073709551615::BIGINT UNSIGNED", "overflow"},
      {"1::BIGINT UNSIGNED / 0", "division by zero"},
      {"DIV_NULL(1::BIGINT UNSIGNED, 0)", "NULL"},
      {"-(1::INT UNSIGNED)", "an unsigned value cannot be negated"},
      {"REPEAT('a', 2::BIGINT UNSIGNED)", "aa"},
      {"ROUND(255::TINYINT UNSIGNED, -1)", "overflow"},
  });
}

TEST_CASE("arrays, maps and rows at their edges") {
  check_examples({
      {"ARRAY()", "[]"},
      {"ARRAY[1][0]", "NULL"},
      {"ARRAY[1][-9223372036854775808]", "NULL"},
      {"ELEMENT(ARRAY[1, 2])", "invalid argument"},
      {"ELEMENT(ARRAY_COMPACT(ARRAY[NULL::INT]))", "NULL"},
      {"CARDINALITY(NULL)", "NULL"},
      {"ARRAY_APPEND(ARRAY(), 'a')", R"(["a"])"},
      {"ARRAY_APPEND(ARRAY[1], 2.5)", "[1,2.5]"},
      {"ARRAY_APPEND(ARRAY['a'], 1)", "INTEGER does not go with the elements of VARCHAR ARRAY"},
      {"ARRAY_CONTAINS(ARRAY[1], 1.5)", "false"},
      {"ARRAY_CONTAINS(ARRAY[1::TINYINT], 4294967297)", "false"},
      {"ARRAY_CONTAINS(ARRAY[DATE '2024-05-04'], '2024-05-04')", "true"},
      {"ARRAY_POSITION(ARRAY[1, NULL], NULL)", "2"},
      {"ARRAY_INSERT(ARRAY[1, 2], -1, 9)", "[1,2,9]"},
      {"ARRAY_INSERT(ARRAY[1, 2], -3, 9)", "[9,1,2]"},
      {"ARRAY_INSERT(ARRAY[1, 2], -5, 9)", "[9,null,null,1,2]"},
      {"ARRAY_INSERT(ARRAY[1], 0, 9)", "invalid argument"},
      {"ARRAY_INSERT(ARRAY[1], -9223372036854775808, 9)", "overflow"},
      {"ARRAY_REPEAT(NULL, 2)", "[null,null]"},
      {"ARRAY_REPEAT(1, -1)", "[]"},
      {"ARRAY_REPEAT(1, 10000001)", "overflow"},
      {"ARRAY_REPEAT(REPEAT('a', 1000), 10000000)", "overflow"},
      {"SEQUENCE(2, 1)", "[]"},
      {"SEQUENCE(9223372036854775807, 9223372036854775807)", "[9223372036854775807]"},
      {"SEQUENCE(-9223372036854775808, 9223372036854775807)", "overflow"},
      {"SORT_ARRAY(ARRAY[256, -1, -257, 0])", "[-257,-1,0,256]"},
      {"ARRAY_TO_STRING(ARRAY[NULL, '', 'a'], ',', NULL)", ",a"},
      {"SPLIT('') = ARRAY()", "true"},
      {"SPLIT('', '')", R"([""])"},
      {"ARRAY[1, NULL] = ARRAY[1, NULL]", "true"},
      {"ARRAY[23, 56, 16] > ARRAY[23, NULL]", "true"},
      {"ARRAY[1] = NULL", "NULL"},
      {"MAP['v', 11, 'q', 66] < MAP['v', 22]", "true"},
      {"MAP['a', 1, 'a', 2]['a']", "2"},
      {"MAP[1, 'a'][1.5]", "NULL"},
      {"MAP['ab'::VARCHAR(2), 1]['abc']", "NULL"},
      {"MAP_CONTAINS_KEY(MAP['a', 1], NULL)", "NULL"},
      {"MAP[NULL, 1]", "the keys of a MAP cannot have the type NULL"},
      {"ROW(1, NULL) < ROW(1, 0)", "true"},
      {"ROW(1, NULL) <=> ROW(1, NULL)", "true"},
      {"ARRAY[ROW(1)][1] = ARRAY[ROW(1)][1]", "ROW values cannot be tested for equality"},
      {"(ROW(1, 2))[3]", "the index of this ROW must be a constant: a field's name, or 1 to 2"},
  });
}

TEST_CASE("VARIANTs and lambdas at their edges") {
  check_examples({
      {"PARSE_JSON('{') IS NULL", "true"},
      {"PARSE_JSON(REPEAT('[', 100000)) IS NULL", "true"},
      {"TYPEOF(NULL) IS NULL", "false"},
      {"PARSE_JSON('[5]')['1']", "NULL"},
      {"CAST(MAP[1, 'a'] AS VARIANT)[1]", R"("a")"},
      {R"(ARRAY_JOIN(JSON_KEYS(PARSE_JSON('{"a": {"1\"": 0}, "a b": [{"c": 0}]}')), ' '))",
       R"("a b" a a."1\"")"},
      {R"(JSON_EACH_BIGINT(PARSE_JSON('{"a": 9223372036854775808, "b": -1, "c": null}')))",
       R"({"b":-1})"},
      {"ARRAY_EXISTS(ARRAY[0, 1], x -> 1 / x = 1)", "division by zero"},
      {"ARRAY_EXISTS(ARRAY[NULL, 1], x -> x > 1)", "NULL"},
      {"TRANSFORM(ARRAY_COMPACT(ARRAY[NULL::INT]), x -> 1 / 0)", "[]"},
      {"TRANSFORM(NULL, x -> 1)", "NULL"},
      {"TRANSFORM(ARRAY[1], (x, y) -> 1)", "the lambda of \"transform\" must have one parameter"},
      {"ABS(1, x -> 1)", "\"abs\" takes no lambda"},
      {"ARRAY_MAX(TRANSFORM(SEQUENCE(1, 5000), x -> x * 2))", "10000"},
      {"VARIANT_FILTER(PARSE_JSON('[5]'), (k, x) -> k IS NOT NULL)", "NULL"},
      {R"(VARIANT_DEEP_FILTER(PARSE_JSON('{"a": {"b": 0}}'), (p, x) -> p <> 'a' AND 1 / 0 = 1))",
       "{}"},
      {"VARIANT_DEEP_MAP(CAST(MAP[1, 2] AS VARIANT), (p, x) -> 0)", R"({"1":2})"},
      {"VARIANT_MAP(PARSE_JSON('{\"a\": 1}'), (k, x) -> NULL)['a'] = VARIANTNULL()", "true"},
      {"VARIANT_DEEP_MAP(PARSE_JSON(REPEAT('[', 128) || 1 || REPEAT(']', 128)), (p, x) -> "
       "ARRAY[x])",
       "overflow"},
  });
}

TEST_CASE("periods and zoned timestamps at their edges") {
  check_examples({
      {"(DATE '2024-05-04', INTERVAL '-2' DAY) CONTAINS DATE '2024-05-02'", "true"},
      {"(DATE '2024-05-04', NULL) OVERLAPS (DATE '2024-05-01', DATE '2024-05-09')", "NULL"},
      {"(1, 2) OVERLAPS (1, 2)", "a period is made of dates, times or timestamps, not INTEGER"},
      {"HOUR(TIMESTAMP WITH TIME ZONE '2024-05-04 01:00:00 +02:00')", "23"},
      {"FORMAT_TIMESTAMP('%F %H', TIMESTAMP WITH TIME ZONE '2024-05-04 01:00:00 +02:00')",
       "2024-05-03 23"},
      {"TIMESTAMPADD(YEAR, 262000, TIMESTAMP WITH TIME ZONE '2024-05-04 01:00:00 UTC')",
       "overflow"},
  });
}

}  // namespace
}  // namespace frun
