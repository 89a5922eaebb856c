#include "core/data/text.hpp"

#include <array>

#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

template <class T>
std::optional<Value> boxed(const std::optional<T>& parsed) {
  return parsed ? std::optional<Value>(*parsed) : std::nullopt;
}

std::optional<Value> parse_exact_value(const DataType& type, std::string_view text) {
  if (type.is_integer()) {
    const std::optional<int64_t> value = parse_integer(text);
    return value && exact_range(type).contains(*value) ? boxed(value) : std::nullopt;
  }
  const std::optional<int128> value = parse_decimal(text, type.precision, type.scale);
  if (value && type.physical() == Physical::Int64) return static_cast<int64_t>(*value);
  return boxed(value);
}

std::optional<Value> parse_hex_value(std::string_view text) {
  std::string bytes(text.size() / 2, '\0');
  return read_hex(text, bytes.data()) ? std::optional<Value>(std::move(bytes)) : std::nullopt;
}

char* write_scalar_value(char* out, const DataType& type, const Value& value) {
  if (const auto* wide = std::get_if<int128>(&value)) {
    return write_decimal(out, *wide, type.scale, false);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return type.id == TypeId::Real ? write_real(out, *real) : write_double(out, *real);
  }
  const int64_t number = std::get<int64_t>(value);
  switch (type.id) {
    case TypeId::Decimal: return write_decimal(out, number, type.scale, false);
    case TypeId::Date: return write_date(out, number);
    case TypeId::Time: return write_time(out, number);
    case TypeId::Timestamp: return write_timestamp(out, number);
    case TypeId::ShortInterval:
    case TypeId::LongInterval: return write_interval(out, number, type);
    default: return write_integer(out, number);
  }
}

std::string in_single_quotes(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

}  // namespace

std::optional<bool> parse_boolean(std::string_view text) {
  TextScanner scanner(trim_ascii_space(text));
  const bool value = scanner.accept_word("true");
  if ((value || scanner.accept_word("false")) && scanner.at_end()) return value;
  return std::nullopt;
}

bool read_hex(std::string_view text, char* out) {
  if (text.size() % 2 != 0) return false;
  size_t byte = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t digit = std::string_view("0123456789abcdef").find(to_ascii_lower(text[i]));
    if (digit == std::string_view::npos) return false;
    byte = byte << 4 | digit;
    out[i / 2] = static_cast<char>(byte);
  }
  return true;
}

char* write_hex(char* out, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char byte : bytes) {
    *out++ = kDigits[static_cast<uint8_t>(byte) >> 4];
    *out++ = kDigits[static_cast<uint8_t>(byte) & 15];
  }
  return out;
}

std::optional<Value> parse_value(const DataType& type, std::string_view text) {
  switch (type.id) {
    case TypeId::Null: return std::nullopt;
    case TypeId::Boolean: return boxed(parse_boolean(text));
    case TypeId::TinyInt:
    case TypeId::SmallInt:
    case TypeId::Integer:
    case TypeId::BigInt:
    case TypeId::Decimal: return parse_exact_value(type, text);
    case TypeId::Real: return boxed(parse_real(text));
    case TypeId::Double: return boxed(parse_double(text));
    case TypeId::Char:
    case TypeId::Varchar: return std::string(text);
    case TypeId::Binary:
    case TypeId::Varbinary: return parse_hex_value(trim_ascii_space(text));
    case TypeId::Date: return boxed(parse_date(text));
    case TypeId::Time: return boxed(parse_time(text));
    case TypeId::Timestamp: return boxed(parse_timestamp(text));
    case TypeId::ShortInterval:
    case TypeId::LongInterval: return boxed(parse_interval(text, type));
  }
  FRUN_UNREACHABLE();
}

std::string format_value(const DataType& type, const Value& value) {
  if (is_null(value)) return "NULL";
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    if (type.is_text()) return *bytes;
    std::string hex(2 * bytes->size(), '0');
    write_hex(hex.data(), *bytes);
    return hex;
  }
  std::array<char, kMaxScalarTextSize> text{};
  return {text.data(), write_scalar_value(text.data(), type, value)};
}

std::string format_literal(const DataType& type, const Value& value) {
  std::string text = format_value(type, value);
  if (is_null(value) || type.is_numeric()) return text;
  if (type.id == TypeId::Boolean) return std::get<bool>(value) ? "TRUE" : "FALSE";
  text = in_single_quotes(text);
  if (type.is_text()) return text;
  if (type.is_binary()) return "x" + text;
  std::string name = type.to_string();
  if (type.is_interval()) return name.insert(name.find(' '), " " + text);
  return name + " " + text;
}

}  // namespace frun
