#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/data/column.hpp"

// Values to and from text, shared by CAST, the formats, tests and messages. Parsers ignore
// surrounding white space, and give nothing for text that is malformed or out of range.

namespace frun {

/// TRUE or FALSE, in any case.
std::optional<bool> parse_boolean(std::string_view text);
std::optional<int64_t> parse_integer(std::string_view text);
/// Plain or with an exponent, of any length. Surplus fraction digits round half to even.
std::optional<int128> parse_decimal(std::string_view text, int precision, int scale);
std::optional<double> parse_double(std::string_view text);
std::optional<double> parse_real(std::string_view text);
std::optional<int64_t> parse_date(std::string_view text);
std::optional<int64_t> parse_time(std::string_view text);
/// "2024-02-25 12:12:33.5", a bare date, or RFC 3339, whose offset is applied.
std::optional<int64_t> parse_timestamp(std::string_view text);

/// No `write_` function below writes more bytes. Each returns the end of what it wrote.
inline constexpr size_t kMaxScalarTextSize = 64;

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

/// Reads a value of any type. Strings are taken as they are, and binary as hexadecimal digits.
std::optional<Value> parse_value(const DataType& type, std::string_view text);
/// The inverse of `parse_value`. NULL reads "NULL".
std::string format_value(const DataType& type, const Value& value);
/// As a SQL literal, for messages: strings, binary and times are quoted.
std::string format_literal(const DataType& type, const Value& value);

}  // namespace frun
