// Fast paths against the plain definitions.

#include <fnmatch.h>

#include <algorithm>
#include <ctime>

#include "core/functions/coercion.hpp"
#include "core/functions/constant_divisor.hpp"
#include "tests/unit/functions/sample_batch.hpp"

namespace frun {
namespace {

ExprPtr text_argument(std::string text) { return make_constant(kVarcharType, std::move(text)); }

TEST_CASE("dividing by a constant agrees with dividing") {
  ValueSampler sampler(3);
  for (int i = 0; i < 3000; ++i) {
    const int64_t divisor =
        i < 62 ? int64_t{2} << i : std::get<int64_t>(sampler.value(kBigIntType)) & INT64_MAX;
    if (divisor < 2) continue;
    const ConstantDivisor by(divisor);
    for (int j = 0; j < 30; ++j) {
      auto value = std::get<int64_t>(sampler.value(kBigIntType));
      if (j % 3 == 0) value -= value % divisor;
      REQUIRE(by.quotient(value) == value / divisor);
      REQUIRE(by.remainder(value) == value % divisor);
      REQUIRE(by.modulo(value) == floor_mod(value, divisor));
    }
  }
}

std::string wide_integer_outcome(char operation, int128 a, int128 b, const DataType& type) {
  if (b == 0 && (operation == '/' || operation == '%')) return "division by zero";
  int128 result = 0;
  switch (operation) {
    case '+': result = a + b; break;
    case '-': result = a - b; break;
    case '*': result = a * b; break;
    case '/': result = a / b; break;
    default: result = a % b;
  }
  return exact_range(type).contains(result) ? std::to_string(static_cast<int64_t>(result))
                                            : "overflow";
}

TEST_CASE("integers of every width agree with 128-bit arithmetic") {
  ValueSampler sampler(4);
  for (const TypeId id : {TypeId::TinyInt, TypeId::SmallInt, TypeId::Integer, TypeId::BigInt}) {
    const DataType type{id};
    const Batch input{500, {sampler.column(type, 500, false), sampler.column(type, 500, false)}};
    for (const char operation : std::string("+-*/%")) {
      const std::vector<std::string> outcomes = outcomes_of(
          *make_call({&operation, 1}, {make_column(0, type, false), make_column(1, type, false)}),
          input);
      for (size_t row = 0; row < input.size; ++row) {
        REQUIRE(outcomes[row] ==
                wide_integer_outcome(operation, input.columns[0].values<int64_t>()[row],
                                     input.columns[1].values<int64_t>()[row], type));
      }
    }
  }
}

TEST_CASE("IN agrees with a search of its list") {
  ValueSampler sampler(5);
  for (const DataType& type : {kBigIntType, kDoubleType, decimal_type(30, 2), kVarcharType}) {
    for (const size_t count : {2, 7, 300}) {
      std::vector<ExprPtr> args{make_column(0, type, false)};
      std::vector<std::string> members;
      while (members.size() < count) {
        args.push_back(make_constant(type, sampler.value(type)));
        members.push_back(format_value(type, args.back()->value));
      }
      const Batch input{500, {sampler.column(type, 500, false)}};
      const std::vector<std::string> values = outcomes_of(*args[0], input);
      const std::vector<std::string> found = outcomes_of(*make_call("in", args), input);
      for (size_t row = 0; row < input.size; ++row) {
        REQUIRE((found[row] == "true") ==
                (std::count(members.begin(), members.end(), values[row]) > 0));
      }
    }
  }
}

TEST_CASE("LIKE agrees with fnmatch") {
  ValueSampler sampler(6);
  const auto draw = [&](std::string_view letters, size_t limit) {
    std::string text(sampler.below(limit), ' ');
    for (char& c : text) c = letters[sampler.below(letters.size())];
    return text;
  };
  std::vector<std::string> texts(100);
  for (std::string& text : texts) text = draw("aab.\n", 7);
  const Batch input = sample_batch(kVarcharType, texts);
  for (int i = 0; i < 300; ++i) {
    std::string pattern = draw(i % 2 == 0 ? "ab.%%" : "ab.%_", 6);
    const std::vector<std::string> matched = outcomes_of(
        *make_call("like", {make_column(0, kVarcharType, false), text_argument(pattern)}), input);
    std::replace(pattern.begin(), pattern.end(), '%', '*');
    std::replace(pattern.begin(), pattern.end(), '_', '?');
    for (size_t row = 0; row < texts.size(); ++row) {
      REQUIRE((matched[row] == "true") == (fnmatch(pattern.c_str(), texts[row].c_str(), 0) == 0));
    }
  }
}

TEST_CASE("LIKE compares every byte of a prefix or suffix of any length") {
  for (size_t size = 1; size < 20; ++size) {
    const std::string part(size, 'a');
    std::vector<std::string> texts(size + 1, part);
    for (size_t at = 0; at < size; ++at) texts[at][at] = 'b';
    std::vector<std::string> expected(size, "false");
    expected.emplace_back("true");
    for (const std::string& pattern : {part, part + '%', '%' + part}) {
      const ExprPtr like =
          make_call("like", {make_column(0, kVarcharType, false), text_argument(pattern)});
      CHECK(outcomes_of(*like, sample_batch(kVarcharType, texts)) == expected);
    }
  }
}

TEST_CASE("time formats agree with strftime, and read back") {
  ValueSampler sampler(7);
  ColumnBuilder builder(Physical::Int64, 1000);
  std::vector<time_t> seconds(1000);
  for (size_t row = 0; row < seconds.size(); ++row) {
    seconds[row] = static_cast<time_t>(sampler.below(3'000'000'000));
    builder.set(row, seconds[row] * kMicrosPerSecond);
  }
  const Batch input{seconds.size(), {builder.finish(seconds.size())}};
  const ExprPtr time = make_column(0, kTimestampType, false);
  for (const char* format :
       {"%F %T", "%a, %e %b %Y %l:%M:%S %P", "%C%y-%-j %k:%M%S", "%G-W%V-%u %R:%S", "%Y %U %A %r",
        "%y %W %w %T %%", "%g %V %a %T", "%D%t%I.%M.%S%p %B", "%c"}) {
    const ExprPtr text = make_call("format_timestamp", {text_argument(format), time});
    const std::vector<std::string> written = outcomes_of(*text, input);
    for (size_t row = 0; row < input.size; ++row) {
      std::tm parts{};
      std::string expected(100, '\0');
      expected.resize(std::strftime(expected.data(), 100, format, gmtime_r(&seconds[row], &parts)));
      REQUIRE(written[row] == expected);
    }
    CHECK_MESSAGE(outcomes_of(*make_call("parse_timestamp", {text_argument(format), text}),
                              input) == outcomes_of(*time, input),
                  std::string(format));
  }
}

}  // namespace
}  // namespace frun
