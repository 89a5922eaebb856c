#include "core/data/types.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>

#include "core/data/error.hpp"

namespace frun {
namespace {

constexpr auto kPowersOfTen = [] {
  std::array<int128, kMaxDecimalPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

template <class T>
constexpr ExactRange range_of() {
  return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
}

std::string with_length(const char* name, int length) {
  return length == 0 ? name : fmt::format("{}({})", name, length);
}

std::string interval_name(IntervalUnit first, IntervalUnit last) {
  constexpr std::array kUnits{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"};
  const std::string name = fmt::format("INTERVAL {}", kUnits[static_cast<size_t>(first)]);
  return first == last ? name : fmt::format("{} TO {}", name, kUnits[static_cast<size_t>(last)]);
}

}  // namespace

Physical DataType::physical() const {
  if (id == TypeId::Null || id == TypeId::Boolean) return Physical::Bool;
  if (is_float()) return Physical::Double;
  if (is_text() || is_binary()) return Physical::String;
  if (id == TypeId::Decimal && precision > kMaxInt64DecimalPrecision) return Physical::Int128;
  return Physical::Int64;
}

std::string DataType::to_string() const {
  switch (id) {
    case TypeId::Null: return "NULL";
    case TypeId::Boolean: return "BOOLEAN";
    case TypeId::TinyInt: return "TINYINT";
    case TypeId::SmallInt: return "SMALLINT";
    case TypeId::Integer: return "INTEGER";
    case TypeId::BigInt: return "BIGINT";
    case TypeId::Decimal: return fmt::format("DECIMAL({}, {})", precision, scale);
    case TypeId::Real: return "REAL";
    case TypeId::Double: return "DOUBLE";
    case TypeId::Char: return with_length("CHAR", precision);
    case TypeId::Varchar: return with_length("VARCHAR", precision);
    case TypeId::Binary: return with_length("BINARY", precision);
    case TypeId::Varbinary: return with_length("VARBINARY", precision);
    case TypeId::Date: return "DATE";
    case TypeId::Time: return "TIME";
    case TypeId::Timestamp: return "TIMESTAMP";
    case TypeId::ShortInterval:
    case TypeId::LongInterval: return interval_name(first_unit, last_unit);
  }
  FRUN_UNREACHABLE();
}

ExactRange exact_range(const DataType& type) {
  switch (type.id) {
    case TypeId::TinyInt: return range_of<int8_t>();
    case TypeId::SmallInt: return range_of<int16_t>();
    case TypeId::Integer: return range_of<int32_t>();
    case TypeId::Decimal:
      return {1 - power_of_ten(type.precision), power_of_ten(type.precision) - 1};
    default: return range_of<int64_t>();
  }
}

int128 power_of_ten(int exponent) { return kPowersOfTen[exponent]; }

}  // namespace frun
