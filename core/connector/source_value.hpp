#pragma once

#include <string>
#include <string_view>

#include "core/connector/time_reading.hpp"
#include "core/data/decimal.hpp"
#include "core/data/nested.hpp"

namespace frun {

/// A scalar as a format found it, before it is fitted to a SQL type. It owns nothing.
///
/// Nothing is lost in silence. Text is parsed as the type; any scalar but bytes fits a text type
/// and any fits a VARIANT; a number fits a numeric type whose range holds it, but an integer type
/// only if it is whole, and a time only under a `date_format`.
struct SourceValue {
  enum class Kind : uint8_t {
    Null,
    Boolean,
    Integer,
    Decimal,  ///< `number` / 10^`scale`, with a scale from 0 to 38.
    Float,    ///< `real` came as 32 bits.
    Double,
    Text,   ///< Valid UTF-8.
    Bytes,  ///< Fit a binary type, a text type if they are UTF-8, and a UUID if they are 16.
    Date,   ///< Days since 1970-01-01.
    Time,   ///< Nanoseconds since midnight.
    LocalTimestamp,  ///< Microseconds since 1970, on the clocks of the column's `timezone`.
    Instant,         ///< Microseconds since 1970 in UTC.
    Duration,        ///< Microseconds.
  };

  Kind kind = Kind::Null;
  int scale = 0;
  int128 number = 0;
  double real = 0;
  std::string_view bytes;

  static SourceValue boolean(bool value) { return {Kind::Boolean, 0, value ? 1 : 0}; }
  static SourceValue integer(int128 value) { return {Kind::Integer, 0, value}; }
  static SourceValue decimal(Decimal value) { return {Kind::Decimal, value.scale, value.digits}; }
  static SourceValue float32(float value) { return {.kind = Kind::Float, .real = value}; }
  static SourceValue float64(double value) { return {.kind = Kind::Double, .real = value}; }
  static SourceValue text(std::string_view value) { return {.kind = Kind::Text, .bytes = value}; }
  static SourceValue binary(std::string_view value) {
    return {.kind = Kind::Bytes, .bytes = value};
  }
  // These take 128 bits, so that a product of the wire's value cannot overflow.
  static SourceValue date(int128 days) { return {Kind::Date, 0, days}; }
  static SourceValue time(int128 nanos) { return {Kind::Time, 0, nanos}; }
  static SourceValue local_timestamp(int128 micros) { return {Kind::LocalTimestamp, 0, micros}; }
  static SourceValue instant(int128 micros) { return {Kind::Instant, 0, micros}; }
  static SourceValue duration(int128 micros) { return {Kind::Duration, 0, micros}; }
};

/// Adds `value` as an item of `type`; or adds nothing, and gives false. An ARRAY, MAP or ROW takes
/// only NULL, or Text that holds its JSON.
bool add_converted(ItemWriter& out, const DataType& type, const SourceValue& value,
                   const TimeReading& times);

/// Why `add_converted` failed: "cannot read VALUE as TYPE; HINT".
std::string cannot_convert(const DataType& type, const SourceValue& value,
                           const TimeReading& times);

}  // namespace frun
