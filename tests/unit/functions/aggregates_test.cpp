#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "core/data/batch.hpp"
#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/aggregate_function.hpp"

namespace frun {
namespace {

/// The aggregate of one group's weighted values; the text "overflow" if it has none.
Value aggregate_of(std::string_view name, const DataType& type,
                   const std::vector<std::pair<Value, int64_t>>& changes) {
  const auto accumulator = resolve_aggregate(name, {&type, 1}, {}).make_accumulator(false);
  std::vector<uint64_t> state(accumulator->state_size() / 8);
  auto* group = reinterpret_cast<std::byte*>(state.data());
  const GroupStates states{{&group, 1}};
  StateHeap heap;
  for (const auto& [value, weight] : changes) {
    const Column column = Column::constant(type.physical(), value);
    accumulator->update(states, {&column, 1}, RowMask::first(1),
                        Column::constant(Physical::Int64, weight), heap);
  }
  RowMask overflowed;
  const Value result = accumulator->finish(states, overflowed).value(0);
  accumulator->destroy(states, heap);
  return overflowed.any() ? Value("overflow") : result;
}

double float_sum_of(const std::vector<std::pair<Value, int64_t>>& changes) {
  return std::get<double>(aggregate_of("sum", {TypeId::Double}, changes));
}

}  // namespace

TEST_CASE("a floating-point sum is rounded once") {
  CHECK(float_sum_of({{1e100, 1}, {1.0, 1}, {-1e100, 1}}) == 1.0);
  CHECK(float_sum_of({{0.1, 10}}) == 1.0);
  CHECK(float_sum_of({{0x1p53, 1}, {1.0, 1}}) == 0x1p53);
  CHECK(float_sum_of({{0x1p53, 1}, {1.0, 1}, {1e-300, 1}}) == 0x1p53 + 2);
  CHECK(float_sum_of({{-0x1p53, 1}, {-1.0, 1}, {-1e-300, 1}}) == -0x1p53 - 2);
  CHECK(float_sum_of({{0x1p-1074, 3}}) == 0x3p-1074);
  CHECK(float_sum_of({{1.7e308, 2}, {-1.7e308, 1}}) == 1.7e308);
  CHECK(float_sum_of({{1.5, int64_t{1} << 61}, {1.5, int64_t{1} << 61}}) == 0x1.8p62);
}

TEST_CASE("deletes leave a floating-point sum with no drift") {
  std::mt19937_64 random(7);
  std::vector<std::pair<Value, int64_t>> changes{{0.3, 1}, {HUGE_VAL, 1}, {std::nan(""), 1}};
  for (int i = 0; i < 500; ++i) {
    changes.emplace_back(std::ldexp(static_cast<double>(static_cast<int64_t>(random())),
                                    static_cast<int>(random() % 1800) - 1000),
                         1);
  }
  CHECK(std::isnan(float_sum_of(changes)));
  for (size_t i = changes.size() - 1; i > 0; --i) changes.emplace_back(changes[i].first, -1);
  CHECK(float_sum_of(changes) == 0.3);
}

TEST_CASE("only the final total of an exact sum can overflow") {
  const DataType wide = decimal_type(38, 0);
  const int128 most = power_of_ten(38) - 1;
  CHECK((aggregate_of("sum", wide, {{most, 5}, {-most, 4}}) == Value(most)));
  CHECK((aggregate_of("sum", wide, {{most, 1}, {int128{1}, 1}}) == Value("overflow")));
  CHECK((aggregate_of("sum", wide, {{-most, 1000}}) == Value("overflow")));
  CHECK((aggregate_of("avg", wide, {{-most, 1000}, {1 - most, 1}}) == Value(1 - most)));
  CHECK((aggregate_of("sum", {TypeId::TinyInt}, {{int64_t{64}, 2}}) == Value("overflow")));
  CHECK((aggregate_of("avg", {TypeId::Integer}, {{int64_t{-3}, 1}, {int64_t{0}, 1}}) ==
         Value(int64_t{-1})));
}

TEST_CASE("a deviation is exact at the ends of every range") {
  constexpr DataType kDouble{TypeId::Double};
  constexpr int64_t kMany = int64_t{1} << 61;
  CHECK((aggregate_of("stddev_pop", kDouble, {{1.7e308, 1}, {-1.7e308, 1}}) == Value(1.7e308)));
  CHECK((aggregate_of("var_pop", kDouble, {{1.7e308, 1}, {-1.7e308, 1}}) == Value(HUGE_VAL)));
  CHECK((aggregate_of("stddev_pop", kDouble, {{0x2p-1074, 1}, {0.0, 1}}) == Value(0x1p-1074)));
  CHECK((aggregate_of("var_pop", kDouble, {{1e300, -1}, {0.1, kMany}, {1e300, 1}}) == Value(0.0)));
  const int128 most = power_of_ten(38) - 1;
  const std::vector<std::pair<Value, int64_t>> ends{{most, kMany}, {-most, kMany}};
  CHECK((aggregate_of("stddev_pop", decimal_type(38, 7), ends) == Value(most)));
  CHECK((aggregate_of("var_pop", decimal_type(38, 7), ends) == Value("overflow")));
}

TEST_CASE("MIN and MAX follow deletes, even those that come first") {
  const std::string low(20, 'a');
  const std::string high(20, 'z');
  const std::vector<std::pair<Value, int64_t>> changes{
      {high, -1}, {low, 2}, {"m", 1}, {high, 1}, {low, -1}};
  CHECK((aggregate_of("max", {TypeId::Varchar}, changes) == Value("m")));
  CHECK((aggregate_of("min", {TypeId::Varchar}, changes) == Value(low)));
  CHECK((aggregate_of("max", {TypeId::Double}, {{std::nan(""), 1}, {1.0, 1}, {std::nan(""), -1}}) ==
         Value(1.0)));
}

}  // namespace frun
