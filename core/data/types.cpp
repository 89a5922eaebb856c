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

std::string row_type_text(std::span<const Field> fields) {
  std::string text;
  for (const Field& field : fields) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", field.name, field.type.to_string());
  }
  return "ROW(" + text + ")";
}

}  // namespace

Physical DataType::physical() const {
  if (id == TypeId::Null || id == TypeId::Boolean) return Physical::Bool;
  if (is_float()) return Physical::Double;
  if (is_text() || is_binary() || is_nested()) return Physical::String;
  if (id == TypeId::UBigInt || id == TypeId::Uuid) return Physical::Int128;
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
    case TypeId::UTinyInt: return "TINYINT UNSIGNED";
    case TypeId::USmallInt: return "SMALLINT UNSIGNED";
    case TypeId::UInteger: return "INTEGER UNSIGNED";
    case TypeId::UBigInt: return "BIGINT UNSIGNED";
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
    case TypeId::TimestampTz: return "TIMESTAMP WITH TIME ZONE";
    case TypeId::Uuid: return "UUID";
    case TypeId::Array: return element().to_string() + " ARRAY";
    case TypeId::Map: return fmt::format("MAP<{}, {}>", key().to_string(), value().to_string());
    case TypeId::Row: return name().empty() ? row_type_text(fields()) : std::string(name());
    case TypeId::Variant: return "VARIANT";
  }
  FRUN_UNREACHABLE();
}

ExactRange exact_range(const DataType& type) {
  switch (type.id) {
    case TypeId::TinyInt: return range_of<int8_t>();
    case TypeId::SmallInt: return range_of<int16_t>();
    case TypeId::Integer: return range_of<int32_t>();
    case TypeId::UTinyInt: return range_of<uint8_t>();
    case TypeId::USmallInt: return range_of<uint16_t>();
    case TypeId::UInteger: return range_of<uint32_t>();
    case TypeId::UBigInt: return range_of<uint64_t>();
    case TypeId::Uuid: return {uuid_from_bits(0), uuid_from_bits(~uint128{0})};
    case TypeId::Decimal:
      return {1 - power_of_ten(type.precision), power_of_ten(type.precision) - 1};
    default: return range_of<int64_t>();
  }
}

int integer_width(const DataType& type) {
  const TypeId narrowest = type.is_unsigned() ? TypeId::UTinyInt : TypeId::TinyInt;
  return 1 << (static_cast<int>(type.id) - static_cast<int>(narrowest));
}

int128 power_of_ten(int exponent) { return kPowersOfTen[exponent]; }

}  // namespace frun
