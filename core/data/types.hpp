#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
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
  TinyInt,  ///< Integers are Int64, within their type's range.
  SmallInt,
  Integer,
  BigInt,
  UTinyInt,
  USmallInt,
  UInteger,
  UBigInt,  ///< The one integer type that is Int128.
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
  TimestampTz,    ///< Int64: as Timestamp, in UTC.
  Uuid,           ///< Int128: see `uuid_bits`.
  Array,          ///< This and the following are String, in the encoding of nested.hpp.
  Map,
  Row,
  Variant,
};

enum class IntervalUnit : uint8_t { Year, Month, Day, Hour, Minute, Second };

inline constexpr int kMaxDecimalPrecision = 38;
inline constexpr int kMaxInt64DecimalPrecision = 18;
/// How many arrays, maps and rows may enclose one another, in a type or in a VARIANT value.
inline constexpr int kMaxValueNesting = 128;
inline constexpr int kMaxTypeParts = 100'000;

struct Field;
/// What an ARRAY, MAP or ROW type is made of. Interned, and never freed.
struct TypeMembers;

/// A SQL type. Nullability is not part of it.
struct DataType {
  TypeId id = TypeId::Null;
  /// Digits of a DECIMAL; length of a string or binary type, where 0 is unlimited.
  int32_t precision = 0;
  int32_t scale = 0;
  /// The fields of an interval, as in DAY TO SECOND. Equal for a single field.
  IntervalUnit first_unit = IntervalUnit::Year;
  IntervalUnit last_unit = IntervalUnit::Year;
  /// Set by `array_type`, `map_type` and `row_type`.
  const TypeMembers* members = nullptr;

  /// Rows are equal if their fields have the same names and types.
  bool operator==(const DataType& other) const;

  bool is_integer() const { return id >= TypeId::TinyInt && id <= TypeId::UBigInt; }
  bool is_unsigned() const { return id >= TypeId::UTinyInt && id <= TypeId::UBigInt; }
  bool is_float() const { return id == TypeId::Real || id == TypeId::Double; }
  bool is_numeric() const { return id >= TypeId::TinyInt && id <= TypeId::Double; }
  bool is_text() const { return id == TypeId::Char || id == TypeId::Varchar; }
  bool is_binary() const { return id == TypeId::Binary || id == TypeId::Varbinary; }
  bool is_interval() const { return id == TypeId::ShortInterval || id == TypeId::LongInterval; }
  bool is_timestamp() const { return id == TypeId::Timestamp || id == TypeId::TimestampTz; }
  /// ARRAY, MAP, ROW or VARIANT.
  bool is_nested() const { return id >= TypeId::Array; }

  /// Of an ARRAY. Elements, keys and values may all be NULL.
  const DataType& element() const;
  /// Of a MAP.
  const DataType& key() const;
  const DataType& value() const;
  /// A ROW's fields, an ARRAY's element, or a MAP's key and value. Empty for other types.
  std::span<const Field> fields() const;
  /// The name that CREATE TYPE gave a ROW, or empty.
  std::string_view name() const;
  /// 0 for a scalar or a VARIANT, and else one more than that of the deepest member.
  int nesting() const;
  /// How many types it would take to write this one out, if that is at most kMaxTypeParts.
  int parts() const;

  Physical physical() const;
  /// As SQL writes it, such as "DECIMAL(10, 2)".
  std::string to_string() const;
};

inline DataType decimal_type(int precision, int scale) {
  return {TypeId::Decimal, precision, scale};
}

/// The values, as stored, that an integer, DECIMAL or UUID type holds; both ends included.
struct ExactRange {
  int128 min;
  int128 max;

  bool contains(int128 value) const { return value >= min && value <= max; }
};
ExactRange exact_range(const DataType& type);
/// The bytes in an integer type: 1, 2, 4 or 8.
int integer_width(const DataType& type);

/// A UUID's 128 bits from its stored value, and back. Flipping the top bit makes the signed order
/// of stored values the order of the UUIDs.
constexpr uint128 uuid_bits(int128 value) {
  return static_cast<uint128>(value) ^ uint128 { 1 } << 127;
}
constexpr int128 uuid_from_bits(uint128 bits) {
  return static_cast<int128>(bits ^ uint128{1} << 127);
}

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

// These take a lock, so call them while planning.

DataType array_type(const DataType& element);
DataType map_type(const DataType& key, const DataType& value);
/// A field that is not `nullable` is refused as NULL in input, and is no promise elsewhere.
DataType row_type(Schema fields, std::string name = {});

inline constexpr DataType kVariantType{TypeId::Variant};
inline constexpr DataType kUuidType{TypeId::Uuid};
inline constexpr DataType kTimestampTzType{TypeId::TimestampTz};

}  // namespace frun
