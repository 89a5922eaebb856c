#include "core/data/text.hpp"

#include <fmt/core.h>

#include <array>

#include "core/data/item_text.hpp"
#include "core/data/json_reader.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"

namespace frun {
namespace {

constexpr uint8_t kNotHex = 0xff;
constexpr auto kHexValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kNotHex);
  for (uint8_t digit = 0; digit < 16; ++digit) {
    values["0123456789abcdef"[digit]] = values["0123456789ABCDEF"[digit]] = digit;
  }
  return values;
}();

uint8_t hex_value(char c) { return kHexValues[static_cast<uint8_t>(c)]; }

/// What a type expects, where its name does not say.
std::string_view expected_form(const DataType& type, std::string_view value) {
  if (type.is_numeric() && value.find(',') != std::string_view::npos && value[0] != '[' &&
      value[0] != '{') {
    return "a number has no commas, and a point before its fraction";
  }
  switch (type.id) {
    case TypeId::Boolean: return "expected true or false";
    case TypeId::Date: return "expected a date as YYYY-MM-DD";
    case TypeId::Time: return "expected a time as HH:MM:SS";
    case TypeId::Timestamp: return "expected a time as YYYY-MM-DD HH:MM:SS, or RFC 3339";
    case TypeId::TimestampTz:
      return "expected a time as YYYY-MM-DD HH:MM:SS, with an offset or a zone that has it once";
    case TypeId::Uuid: return "expected 32 hexadecimal digits";
    default: return {};
  }
}

std::string format_constructor(const DataType& type, Item list) {
  std::string members;
  for (ItemReader items(list); !items.at_end();) {
    for (const Field& field : type.fields()) {
      if (!members.empty()) members += ", ";
      members += format_literal(field.type, items.next().value(field.type));
    }
  }
  if (type.id == TypeId::Row) return "ROW(" + members + ")";
  return (type.id == TypeId::Array ? "ARRAY[" : "MAP[") + members + "]";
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
    const uint8_t digit = hex_value(text[i]);
    if (digit == kNotHex) return false;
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

std::optional<int128> parse_uuid(std::string_view text) {
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  uint128 bits = 0;
  for (int group = 0; group < 8; ++group) {
    if (group != 0 && text.starts_with('-')) text.remove_prefix(1);
    std::array<char, 2> bytes{};
    if (text.size() < 4 || !read_hex(text.substr(0, 4), bytes.data())) return std::nullopt;
    bits = bits << 16 | __builtin_bswap16(load_unaligned<uint16_t>(bytes.data()));
    text.remove_prefix(4);
  }
  return text.empty() ? std::optional(uuid_from_bits(bits)) : std::nullopt;
}

char* write_uuid(char* out, int128 value) {
  for (int byte = 0; byte < 16; ++byte) {
    if (byte >= 4 && byte <= 10 && byte % 2 == 0) *out++ = '-';
    const auto bits = static_cast<char>(uuid_bits(value) >> (120 - 8 * byte));
    out = write_hex(out, {&bits, 1});
  }
  return out;
}

std::optional<Value> parse_value(const DataType& type, std::string_view text) {
  if (type.is_nested()) {
    JsonReader reader;
    const std::optional<Item> item = reader.read(type, text);
    return item ? std::optional(item->value(type)) : std::nullopt;
  }
  ItemWriter value;
  return add_from_text(value, type, text) ? std::optional(value.item().value(type)) : std::nullopt;
}

std::string format_value(const DataType& type, const Value& value) {
  if (is_null(value)) return "NULL";
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    if (type.is_text()) return *bytes;
    std::string text(type.is_binary() ? 2 * bytes->size() : 0, '0');
    type.is_binary() ? void(write_hex(text.data(), *bytes)) : append_json(text, type, Item(*bytes));
    return text;
  }
  ItemWriter scalar;
  scalar.add(type, value);
  std::array<char, kMaxScalarTextSize> text{};
  return {text.data(), write_scalar_item(text.data(), type, scalar.item(), false)};
}

std::string format_literal(const DataType& type, const Value& value) {
  if (type.members != nullptr && !is_null(value)) {
    return format_constructor(type, Item(std::get<std::string>(value)));
  }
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

std::string excerpt(std::string_view text) {
  constexpr size_t kMaxSize = 60;
  const auto continues_character = [](char c) { return (c & 0xC0) == 0x80; };
  size_t size = std::min(text.size(), kMaxSize);
  while (size > 0 && size < text.size() && continues_character(text[size])) --size;
  std::string shown(text.substr(0, size));
  for (char& c : shown) {
    if (static_cast<uint8_t>(c) < ' ') c = ' ';
  }
  return size < text.size() ? shown + "..." : shown;
}

std::string cannot_read(const DataType& type, std::string_view shown, std::string_view hint) {
  if (hint.empty()) hint = expected_form(type, shown);
  return fmt::format("cannot read {} as {}{}{}", excerpt(shown), type.to_string(),
                     hint.empty() ? "" : "; ", hint);
}

}  // namespace frun
