#include "transports/postgres/postgres_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/data/byte_scan.hpp"
#include "core/data/item_text.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

constexpr std::string_view kCopyEscapeLetters = "tnrbfv";
constexpr std::string_view kCopyEscapedBytes = "\t\n\r\b\f\v";
constexpr std::string_view kByteaStart = "\\x";
constexpr std::string_view kBeforeChrist = " BC";

char translated(char byte, std::string_view from, std::string_view to) {
  const size_t place = from.find(byte);
  return place == from.npos ? byte : to[place];
}

bool has_calendar_year(const DataType& type) {
  return type.is_timestamp() || type.id == TypeId::Date;
}

/// The inverse of `with_postgres_year`. Points into `text` or `scratch`.
std::string_view with_iso_year(std::string_view text, std::string& scratch) {
  TextScanner scanner(text);
  const int64_t year = scanner.number(7).value_or(0);
  std::string_view rest = scanner.rest();
  const bool is_bc = rest.ends_with(kBeforeChrist);
  if (!is_bc && year <= 9999) return text;
  if (is_bc) rest.remove_suffix(kBeforeChrist.size());
  return scratch = fmt::format("{:+05}{}", is_bc ? 1 - year : year, rest);
}

bool take_character(std::string_view& text, char character) {
  if (!text.starts_with(character)) return false;
  text.remove_prefix(1);
  return true;
}

/// Takes the rest of a quoted member. A composite value doubles what an array escapes.
bool take_quoted_member(std::string_view& text, std::string& member) {
  member.clear();
  while (true) {
    const size_t special = text.find_first_of("\"\\");
    if (special == text.npos) return false;
    member += text.substr(0, special);
    const bool is_quote = text[special] == '"';
    text.remove_prefix(special + 1);
    if (is_quote && !text.starts_with('"')) return true;
    if (text.empty()) return false;
    member += text.front();
    text.remove_prefix(1);
  }
}

}  // namespace

char* write_copy_escaped(char* out, std::string_view text) {
  ByteCursor specials(text, 0, CopySpecial());
  size_t done = 0;
  for (size_t next = specials.next(); next != text.size(); next = specials.next()) {
    out = std::copy(text.begin() + done, text.begin() + next, out);
    *out++ = '\\';
    *out++ = translated(text[next], kCopyEscapedBytes, kCopyEscapeLetters);
    done = next + 1;
  }
  return std::copy(text.begin() + done, text.end(), out);
}

void append_copy_escaped(std::string& out, std::string_view text) {
  const size_t start = out.size();
  out.resize(start + text.size() + count_bytes(text, CopySpecial()));
  write_copy_escaped(out.data() + start, text);
}

std::string_view copy_unescaped(std::string_view value, std::string& scratch) {
  size_t escape = value.find('\\');
  if (escape == value.npos) return value;
  scratch.clear();
  for (; escape != value.npos && escape + 1 < value.size(); escape = value.find('\\')) {
    scratch += value.substr(0, escape);
    scratch += translated(value[escape + 1], kCopyEscapeLetters, kCopyEscapedBytes);
    value.remove_prefix(escape + 2);
  }
  return scratch += value;
}

void split_copy_row(std::string_view row, std::vector<std::string_view>& values) {
  values.clear();
  ByteCursor tabs(row, 0, ByteIs{'\t'});
  for (size_t start = 0; start <= row.size();) {
    const size_t end = tabs.next();
    values.push_back(row.substr(start, end - start));
    start = end + 1;
  }
}

void append_postgres_member(std::string& out, std::string_view text) {
  out += '"';
  ByteCursor specials(text, 0, [](auto bytes) { return (bytes == '"') | (bytes == '\\'); });
  size_t done = 0;
  for (size_t next = specials.next(); next != text.size(); next = specials.next()) {
    out += text.substr(done, next - done);
    out += '\\';
    done = next;
  }
  out += text.substr(done);
  out += '"';
}

char* with_postgres_year(char* begin, char* end) {
  const std::string_view text(begin, end);
  if (is_ascii_digit(text[0]) && !text.starts_with("0000")) return end;
  TextScanner scanner(text);
  const int sign = scanner.sign();
  const int64_t year = scanner.number(7).value_or(0);
  const std::string rewritten =
      sign > 0 ? std::string(text.substr(1))
               : fmt::format("{:04}{}{}", year + 1, scanner.rest(), kBeforeChrist);
  return std::ranges::copy(rewritten, begin).out;
}

std::string_view PostgresTextWriter::text_at(size_t depth, const DataType& type,
                                             const PostgresShape& shape, Item item) {
  if (texts_.size() <= depth) texts_.resize(depth + 1);
  std::string& out = texts_[depth];
  out.clear();
  if (type.is_text()) return item.string(out);
  if (shape.is_native) {
    append_list(depth, type, shape, item);
  } else if (type.is_nested()) {
    append_json(out, type, item);
  } else if (type.is_binary()) {
    const std::string_view bytes = item.string(bytes_);
    out.assign(kByteaStart).resize(kByteaStart.size() + 2 * bytes.size());
    write_hex(out.data() + kByteaStart.size(), bytes);
  } else {
    std::array<char, kMaxScalarTextSize> text{};
    char* end = write_scalar_item(text.data(), type, item, false);
    out.assign(text.data(), has_calendar_year(type) ? with_postgres_year(text.data(), end) : end);
  }
  return out;
}

void PostgresTextWriter::append_list(size_t depth, const DataType& type, const PostgresShape& shape,
                                     Item list) {
  std::string& out = texts_[depth];
  const bool is_array = type.id == TypeId::Array;
  out += is_array ? '{' : '(';
  size_t count = 0;
  for (const Item item : ItemReader(list)) {
    const size_t member = is_array ? 0 : count;
    const DataType& member_type = type.fields()[member].type;
    if (count++ != 0) out += ',';
    if (item.is_null()) {
      if (is_array) out += "NULL";
    } else if (is_array && member_type.id == TypeId::Array) {
      append_list(depth, member_type, shape.members[0], item);
    } else {
      append_postgres_member(out, text_at(depth + 1, member_type, shape.members[member], item));
    }
  }
  out += is_array ? '}' : ')';
}

std::optional<Item> PostgresTextReader::read(const DataType& type, std::string_view text) {
  out_.clear();
  return add(0, type, text) ? std::optional(out_.item()) : std::nullopt;
}

bool PostgresTextReader::add(size_t depth, const DataType& type, std::string_view text) {
  if (!type.is_nested()) return add_scalar(type, text);
  if (type.id == TypeId::Array && text.ends_with('}')) {
    // Bounds come first, as in [0:1]={7,8}, unless they all start at 1.
    if (text.starts_with('[')) text.remove_prefix(text.find('=') + 1);
    return add_array(depth, type, text) && text.empty();
  }
  if (type.id == TypeId::Row && text.starts_with('(')) {
    return add_composite(depth, type, text) && text.empty();
  }
  if (!json_) json_.emplace();
  const std::optional<Item> item = json_->read(type, text);
  if (item) out_.add(*item);
  return item.has_value();
}

bool PostgresTextReader::add_scalar(const DataType& type, std::string_view text) {
  if (type.id == TypeId::Boolean && (text == "t" || text == "f")) {
    out_.add_boolean(text == "t");
    return true;
  }
  if (!type.is_binary()) {
    return add_from_text(out_, type, has_calendar_year(type) ? with_iso_year(text, scalar_) : text);
  }
  if (!text.starts_with(kByteaStart)) return false;
  text.remove_prefix(kByteaStart.size());
  scalar_.resize(text.size() / 2);
  if (!read_hex(text, scalar_.data())) return false;
  out_.add_string(scalar_);
  return true;
}

bool PostgresTextReader::add_array(size_t depth, const DataType& type, std::string_view& text) {
  if (!take_character(text, '{')) return false;
  const Field& element = type.fields()[0];
  out_.begin_list();
  for (bool is_first = true; !take_character(text, '}'); is_first = false) {
    if (!is_first && !take_character(text, ',')) return false;
    const bool added = !text.starts_with('{') ? add_member(depth, element, "NULL", '}', text)
                                              : element.type.id == TypeId::Array &&
                                                    add_array(depth, element.type, text);
    if (!added) return false;
  }
  out_.end_list();
  return true;
}

bool PostgresTextReader::add_composite(size_t depth, const DataType& type, std::string_view& text) {
  out_.begin_list();
  char separator = '(';
  for (const Field& field : type.fields()) {
    if (!take_character(text, separator) || !add_member(depth, field, "", ')', text)) return false;
    separator = ',';
  }
  out_.end_list();
  return take_character(text, ')');
}

bool PostgresTextReader::add_member(size_t depth, const Field& field, std::string_view null,
                                    char close, std::string_view& text) {
  if (take_character(text, '"')) {
    if (members_.size() <= depth) members_.resize(depth + 1);
    return take_quoted_member(text, members_[depth]) && add(depth + 1, field.type, members_[depth]);
  }
  const std::array ends{',', close};
  const std::string_view member = text.substr(0, text.find_first_of({ends.data(), ends.size()}));
  text.remove_prefix(member.size());
  if (member != null) return add(depth + 1, field.type, member);
  out_.add_null();
  return field.nullable;
}

}  // namespace frun
