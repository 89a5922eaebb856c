#pragma once

#include <utility>

#include "core/data/byte_scan.hpp"
#include "core/data/decimal.hpp"
#include "core/data/nested.hpp"
#include "core/data/text_digits.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/type_members.hpp"

// The commonest spellings of JSON, read into items with both positions in registers. Whatever
// surprises these readers is left to JsonReader, which alone explains faults.

namespace frun {

/// How many bytes are read or written for a key or a scalar, and for a member of a list.
inline constexpr ptrdiff_t kPlainScalarReach = 34;
inline constexpr ptrdiff_t kPlainJsonReach = 2 * kPlainScalarReach + 2;
static_assert(sizeof(ByteVector) + 2 <= kPlainScalarReach);

/// Where to read and where to write. A reader that gives no `at` says nothing of the text.
struct JsonCursor {
  const char* at = nullptr;
  char* out = nullptr;
};

/// The closing quote of a string that is short, ASCII and without escapes; or null.
inline const char* end_of_plain_string(const char* at) {
  if (*at++ != '"') return nullptr;
  // Bytes are signed, so those outside ASCII stop this too.
  const auto bytes = load_vector(at);
  const uint32_t stops = true_lanes((bytes == '"') | (bytes == '\\') | (bytes < ' '));
  return stops != 0 && at[std::countr_zero(stops)] == '"' ? at + std::countr_zero(stops) : nullptr;
}

inline bool key_stands_at(const ShortJsonKey& key, const char* at) {
  const uint32_t equal = true_lanes(load_vector(at) == load_vector(key.text.data()));
  return key.size != 0 && std::cmp_greater_equal(std::countr_one(equal), key.size);
}

/// Reads up to 8 digits, and for a DOUBLE up to 7 decimals.
[[gnu::always_inline]] inline JsonCursor read_plain_number(JsonCursor cursor, bool is_double) {
  const char* at = cursor.at;
  const auto chars = load_vector<ShortVector>(at);
  const uint32_t are_digits = true_lanes((chars >= '0') & (chars <= '9'));
  const int whole = std::countr_one(are_digits);
  if (whole == 0 || whole > 8 || (*at == '0' && whole != 1)) return {};
  auto digits = static_cast<int64_t>(number_from_padded_digits(at, whole));
  int64_t unit = 1;
  at += whole;
  if (*at == '.') {
    const int decimals = std::countr_one(are_digits >> (whole + 1));
    if (!is_double || decimals == 0 || decimals > 7) return {};
    unit = static_cast<int64_t>(power_of_ten(decimals));
    digits = digits * unit + static_cast<int64_t>(number_from_padded_digits(at + 1, decimals));
    at += 1 + decimals;
  }
  if (is_ascii_digit(*at) || (*at | 0x20) == 'e') return {};
  if (!is_double) return {at, write_count_item(cursor.out, static_cast<uint32_t>(digits))};
  // Both are exact as doubles, so the quotient is rounded correctly.
  return {at, write_real_item(cursor.out, static_cast<double>(digits) / static_cast<double>(unit))};
}

[[gnu::always_inline]] inline JsonCursor read_plain_scalar(JsonCursor cursor,
                                                           const DataType& type) {
  if (type.id == TypeId::Integer || type.id == TypeId::BigInt) {
    return read_plain_number(cursor, false);
  }
  if (type.id == TypeId::Double) return read_plain_number(cursor, true);
  const char* quote = type.is_text() ? end_of_plain_string(cursor.at) : nullptr;
  if (quote == nullptr) return {};
  const ptrdiff_t size = quote - cursor.at;
  cursor.out[0] = item_tag::kString;
  std::memcpy(cursor.out + 1, cursor.at + 1, sizeof(ByteVector));
  cursor.out[size] = item_tag::kEnd;
  return {quote + 1, cursor.out + size + 1};
}

/// Whether a value that starts with `first` is one for PlainJsonLists to try.
inline bool opens_plain_list(char first, const DataType& type) {
  return type.id == TypeId::Row ? first == '{' : type.id == TypeId::Array && first == '[';
}

/// Reads ARRAYs, and ROWs that have all their fields in order, with at most a space between tokens.
/// `other(at, field)` adds any other value to the ItemWriter, and gives its end or null.
template <class Other>
class PlainJsonLists {
 public:
  PlainJsonLists(ItemWriter& items, const char* readable_end, Other other)
      : items_(items), readable_end_(readable_end), other_(other) {}

  /// Adds the value at `at`, and gives its end. After null, a part of it may have been added.
  const char* read(const char* at, const DataType& type) {
    JsonCursor cursor{at, open_room()};
    if (!opens_list(cursor, type)) return nullptr;
    cursor = list(cursor, type);
    if (cursor.at != nullptr) items_.end_at(cursor.out);
    return cursor.at;
  }

 private:
  static constexpr size_t kRoom = 8 * kPlainJsonReach;

  char* open_room() {
    char* out = items_.reserve(kRoom);
    room_end_ = out + kRoom - kPlainJsonReach;
    return out;
  }

  /// Whether there is text and room for the next key and value.
  [[gnu::always_inline]] bool prepare(JsonCursor& cursor) {
    if (cursor.at == nullptr || readable_end_ - cursor.at < kPlainJsonReach) return false;
    if (cursor.out >= room_end_) [[unlikely]] {
      items_.end_at(cursor.out);
      cursor.out = open_room();
    }
    return true;
  }

  [[gnu::always_inline]] bool opens_list(JsonCursor& cursor, const DataType& type) {
    return prepare(cursor) && opens_plain_list(*cursor.at, type);
  }

  static const char* past_space(const char* at) {
    if (*at == ' ') [[unlikely]]
      return at + 1;
    return at;
  }

  JsonCursor list(JsonCursor cursor, const DataType& type) {
    *cursor.out++ = item_tag::kList;
    const bool is_row = type.id == TypeId::Row;
    const Field* field = type.members->fields.data();
    const Field* const end = field + type.members->fields.size();
    const ShortJsonKey* key = type.members->json_keys.data();
    if (!is_row && cursor.at[1] == ']') {
      ++cursor.at;
    } else {
      do {
        cursor.at = past_space(cursor.at + 1);
        if (is_row) {
          if (field == end || !key_stands_at(*key, cursor.at)) return {};
          cursor.at = past_space(cursor.at + key++->size);
        }
        cursor = value(cursor, *field);
        if (!prepare(cursor)) return {};
        if (is_row) ++field;
      } while (*cursor.at == ',');
    }
    if (is_row ? *cursor.at != '}' || field != end : *cursor.at != ']') return {};
    *cursor.out = item_tag::kEnd;
    return {cursor.at + 1, cursor.out + 1};
  }

  [[gnu::always_inline]] JsonCursor value(JsonCursor cursor, const Field& field) {
    if (const JsonCursor end = read_plain_scalar(cursor, field.type); end.at != nullptr) return end;
    return opens_list(cursor, field.type) ? list(cursor, field.type) : other(cursor, field);
  }

  [[gnu::noinline]] JsonCursor other(JsonCursor cursor, const Field& field) {
    items_.end_at(cursor.out);
    const char* end = other_(cursor.at, field);
    return {end, open_room()};
  }

  ItemWriter& items_;
  const char* readable_end_;
  char* room_end_ = nullptr;
  Other other_;
};

}  // namespace frun
