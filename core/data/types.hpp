#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace frun {

using int128 = __int128;
using uint128 = unsigned __int128;

/// How a column holds its values. Many SQL types share each, so kernels are compiled few times.
enum class Physical : uint8_t {
  Bool,    ///< bool
  Int64,   ///< int64_t
  Int128,  ///< int128
  Double,  ///< double; never -0.0, and NaN has one bit pattern (see `canonical`)
  String,  ///< StringRef
};

enum class TypeId : uint8_t {
  Null,  ///< Of a bare NULL literal. Bool.
  Boolean,
  TinyInt,  ///< Integers of every width are Int64, within their type's range.
  SmallInt,
  Integer,
  BigInt,
  Decimal,  ///< The value times 10^scale: Int64 up to 18 digits, else Int128.
  Real,     ///< Double, holding a value that a float can hold.
  Double,
  Char,  ///< Valid UTF-8.
  Varchar,
  Binary,
  Varbinary,
  Date,           ///< Int64: days since 1970-01-01.
  Time,           ///< Int64: nanoseconds since midnight.
  Timestamp,      ///< Int64: microseconds since 1970-01-01 00:00:00.
  ShortInterval,  ///< Int64: microseconds.
  LongInterval,   ///< Int64: months.
};

enum class IntervalUnit : uint8_t { Year, Month, Day, Hour, Minute, Second };

inline constexpr int kMaxDecimalPrecision = 38;
inline constexpr int kMaxInt64DecimalPrecision = 18;

/// A SQL type. Nullability is not part of it.
struct DataType {
  TypeId id = TypeId::Null;
  /// Digits of a DECIMAL; length of a string or binary type, where 0 is unlimited.
  int32_t precision = 0;
  int32_t scale = 0;
  /// The fields of an interval, as in DAY TO SECOND. Equal for a single field.
  IntervalUnit first_unit = IntervalUnit::Year;
  IntervalUnit last_unit = IntervalUnit::Year;

  bool operator==(const DataType&) const = default;

  bool is_integer() const { return id >= TypeId::TinyInt && id <= TypeId::BigInt; }
  bool is_float() const { return id == TypeId::Real || id == TypeId::Double; }
  bool is_numeric() const { return id >= TypeId::TinyInt && id <= TypeId::Double; }
  bool is_text() const { return id == TypeId::Char || id == TypeId::Varchar; }
  bool is_binary() const { return id == TypeId::Binary || id == TypeId::Varbinary; }
  bool is_interval() const { return id == TypeId::ShortInterval || id == TypeId::LongInterval; }

  Physical physical() const;
  /// As SQL writes it, such as "DECIMAL(10, 2)".
  std::string to_string() const;
};

inline DataType decimal_type(int precision, int scale) {
  return {TypeId::Decimal, precision, scale};
}

/// The values, as stored, that an integer or DECIMAL type holds; both ends included.
struct ExactRange {
  int128 min;
  int128 max;

  bool contains(int128 value) const { return value >= min && value <= max; }
};
ExactRange exact_range(const DataType& type);

/// 10^exponent, for exponents from 0 to 38.
int128 power_of_ten(int exponent);

struct Field {
  std::string name;
  DataType type;
  bool nullable = true;
  /// The name was written in double quotes, so input fields must match its case.
  bool quoted = false;
};

using Schema = std::vector<Field>;

}  // namespace frun
