#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "core/data/column.hpp"
#include "core/data/decimal.hpp"

// Values to and from text, shared by CAST, the formats, tests and messages. Parsers ignore
// surrounding white space, and give nothing for text that is malformed or out of range.

namespace frun {

// Each `read_` function is the `parse_` function of the same name, and may overwrite `value` when
// it fails. A call that returned an optional would pass it through memory, which stalls.
bool read_integer(std::string_view text, int64_t& value);
bool read_decimal(std::string_view text, int precision, int scale, Rounding rounding,
                  int128& value);
bool read_double(std::string_view text, double& value);
bool read_real(std::string_view text, double& value);
bool read_date(std::string_view text, int64_t& value);
bool read_time(std::string_view text, int64_t& value);
bool read_timestamp(std::string_view text, int64_t& value);
bool read_zoned_timestamp(std::string_view text, int64_t& value);

template <class T>
std::optional<T> parse_with(bool (&read)(std::string_view, T&), std::string_view text) {
  T value = 0;
  return read(text, value) ? std::optional(value) : std::nullopt;
}

inline bool is_date_or_time(const DataType& type) {
  return type.is_timestamp() || type.id == TypeId::Date || type.id == TypeId::Time;
}

/// TRUE or FALSE, in any case.
std::optional<bool> parse_boolean(std::string_view text);
inline std::optional<int64_t> parse_integer(std::string_view text) {
  return parse_with(read_integer, text);
}
/// A BIGINT UNSIGNED.
std::optional<int128> parse_unsigned(std::string_view text);
/// Plain or with an exponent, of any length. Surplus fraction digits are rounded.
inline std::optional<int128> parse_decimal(std::string_view text, int precision, int scale,
                                           Rounding rounding = Rounding::HalfEven) {
  int128 value = 0;
  if (!read_decimal(text, precision, scale, rounding, value)) return std::nullopt;
  return value;
}
/// At the least scale that drops no digit, if a DECIMAL has one.
std::optional<Decimal> parse_exact_number(std::string_view text);
/// Also NaN, inf and Infinity, in any case. A number too large for the type is infinite.
inline std::optional<double> parse_double(std::string_view text) {
  return parse_with(read_double, text);
}
inline std::optional<double> parse_real(std::string_view text) {
  return parse_with(read_real, text);
}
inline std::optional<int64_t> parse_date(std::string_view text) {
  return parse_with(read_date, text);
}
inline std::optional<int64_t> parse_time(std::string_view text) {
  return parse_with(read_time, text);
}
/// "2024-02-25 12:12:33.5", a bare date, or RFC 3339, whose offset is applied.
inline std::optional<int64_t> parse_timestamp(std::string_view text) {
  return parse_with(read_timestamp, text);
}
/// As `parse_timestamp`, or with a space and an IANA time zone at the end.
inline std::optional<int64_t> parse_zoned_timestamp(std::string_view text) {
  return parse_with(read_zoned_timestamp, text);
}
/// "Z", "UTC", "+05", "+0530" or "-05:30", as seconds ahead of UTC.
std::optional<int64_t> parse_utc_offset(std::string_view text);
/// With exactly the fields of the interval `type`, such as "-1 02:03" for DAY TO MINUTE.
std::optional<int64_t> parse_interval(std::string_view text, const DataType& type);
/// 32 hexadecimal digits, perhaps in braces, with a hyphen after any four. Takes no white space.
std::optional<int128> parse_uuid(std::string_view text);

/// The months or microseconds in one `unit`.
int64_t interval_unit_size(IntervalUnit unit);

/// Each `write_` function below needs this much room, which it may overwrite, and returns the end
/// of its text.
inline constexpr size_t kMaxScalarTextSize = 64;

inline char* write_boolean(char* out, bool value) {
  return value ? std::copy_n("true", 4, out) : std::copy_n("false", 5, out);
}
char* write_integer(char* out, int64_t value);
/// With exactly `scale` fraction digits, or without trailing zeros.
char* write_decimal(char* out, int128 value, int scale, bool trim_zeros);
/// The shortest text that reads back as the same value, such as 1.0, 1e21, NaN or -inf.
char* write_double(char* out, double value);
char* write_real(char* out, double value);
char* write_date(char* out, int64_t days);
/// With 0, 3, 6 or 9 fraction digits.
char* write_time(char* out, int64_t nanoseconds);
/// With 0, 3 or 6 fraction digits.
char* write_timestamp(char* out, int64_t microseconds);
/// What follows a timestamp to make it one WITH TIME ZONE.
inline char* write_utc_offset(char* out) { return std::copy_n("+00:00", 6, out); }
char* write_uuid(char* out, int128 value);
/// With a sign and the fields of the interval `type`, such as "+1 02:03".
char* write_interval(char* out, int64_t value, const DataType& type);

/// Writes a byte for each two hexadecimal digits. False for any other text.
bool read_hex(std::string_view text, char* out);
/// Writes exactly two lower-case digits for each byte.
char* write_hex(char* out, std::string_view bytes);

/// Reads a value of any type. Strings are taken as they are, binary as hexadecimal digits, and
/// nested values as JSON.
std::optional<Value> parse_value(const DataType& type, std::string_view text);
/// The inverse of `parse_value`. NULL reads "NULL".
std::string format_value(const DataType& type, const Value& value);
/// As a SQL literal, for messages: strings, binary and times are quoted.
std::string format_literal(const DataType& type, const Value& value);

/// The start of `text`, for a message: short, and on one line.
std::string excerpt(std::string_view text);
/// Says that `shown` is no value of `type`. Without a `hint`, adds the form that the type expects.
std::string cannot_read(const DataType& type, std::string_view shown, std::string_view hint = {});

}  // namespace frun
