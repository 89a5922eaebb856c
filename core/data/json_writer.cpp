#include "core/data/json_writer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/data/item_cursor.hpp"
#include "core/data/item_text.hpp"
#include "core/data/json_syntax.hpp"
#include "core/data/text.hpp"
#include "core/data/text_digits.hpp"
#include "core/data/type_members.hpp"
#include "core/data/variant.hpp"

namespace frun {
namespace {

/// Each function takes an item from `in_`, writes at `at`, and gives the end of what it wrote,
/// after which there is room for two more bytes.
///
/// It writes past the end of `out`, which it grows ahead of need.
class JsonText {
 public:
  JsonText(std::string& out, size_t start, Item item) : out_(out), start_(start) {
    thread_local std::string room;
    in_.start(item, room);
  }

  [[gnu::always_inline]] char* value(char* at, const DataType& type) {
    at = reserve(at, kValueRoom);
    const uint8_t tag = in_.tag();
    if (tag == item_tag::kList && type.is_nested()) return list(at, type);
    if (tag == item_tag::kString && type.is_text()) return text(at);
    if (type.is_integer() && tag >= item_tag::kZero && tag < item_tag::kZero + 8) {
      return small_integer(at, in_.take_int64());
    }
    if (tag == item_tag::kDouble && type.id == TypeId::Double) {
      const char* item = in_.at();
      if (const double real = in_.take_real(); std::isfinite(real)) return write_double(at, real);
      in_.move_to(item);
    }
    return other(at, type);
  }

 private:
  static constexpr size_t kValueRoom = std::max(kMaxScalarTextSize, sizeof(ByteVector)) + 4;

  char* reserve(char* at, size_t size) {
    return static_cast<size_t>(out_.data() + out_.size() - at) >= size ? at : grow(at, size);
  }
  [[gnu::noinline]] char* grow(char* at, size_t size) {
    const size_t used = at - out_.data();
    out_.resize(used + size + (used - start_) + 4 * kValueRoom);
    return out_.data() + used;
  }

  static char* small_integer(char* at, int64_t number) {
    if (number >= 10) return write_integer(at, number);
    *at = static_cast<char>('0' + number);
    return at + 1;
  }

  char* text(char* at) {
    const char* from = in_.at() + 1;
    const ByteVector bytes = load_vector(from);
    const uint32_t stops = true_lanes(kNeedsJsonEscape(bytes));
    const int size = std::countr_zero(stops);
    if (stops == 0 || from[size] != item_tag::kEnd)
      return string(at, in_.take().string(unescaped_));
    in_.move_to(from + size + 1);
    *at++ = '"';
    std::memcpy(at, &bytes, sizeof bytes);
    at[size] = '"';
    return at + size + 1;
  }

  char* string(char* at, std::string_view text) {
    *at++ = '"';
    at = write_json_escaped(at, text, [this](char* end, size_t n) { return reserve(end, n); });
    *at++ = '"';
    return at;
  }

  /// With the colon.
  char* field_key(char* at, const TypeMembers& row, size_t index) {
    const ShortJsonKey& key = row.json_keys[index];
    at = reserve(at, kValueRoom);
    std::memcpy(at, key.text.data(), key.text.size());
    if (key.size != 0) return at + key.size;
    at = string(at, row.fields[index].name);
    *at++ = ':';
    return at;
  }

  [[gnu::noinline]] char* other(char* at, const DataType& type) {
    const Item item = in_.take();
    if (item.is_null()) return std::copy_n("null", 4, at);
    if (type.id == TypeId::Variant) {
      const Variant variant(item);
      const char* next = in_.at();
      in_.move_to(variant.content().bytes().data());
      at = value(at, variant.type());
      in_.move_to(next);
      return at;
    }
    if (type.is_binary()) {
      const std::string_view bytes = item.string(unescaped_);
      return write_json_bytes(reserve(at, 4 * bytes.size() + kValueRoom), bytes);
    }
    // JSON has no number for NaN and the infinities.
    const bool bare = type.is_float() ? std::isfinite(item.real())
                                      : type.is_numeric() || type.id == TypeId::Boolean;
    if (!bare) *at++ = '"';
    at = write_scalar_item(at, type, item, true);
    if (!bare) *at++ = '"';
    return at;
  }

  char* list(char* at, const DataType& type) {
    const std::span<const Field> fields = type.members->fields;
    const TypeId kind = type.id;
    *at++ = kind == TypeId::Array ? '[' : '{';
    in_.enter_list();
    for (size_t index = 0; !in_.leave_list(); ++index) {
      if (index != 0) *at++ = ',';
      const Field& field = kind == TypeId::Row ? fields[index] : fields.back();
      if (kind == TypeId::Row) at = field_key(at, *type.members, index);
      if (kind == TypeId::Map) {
        at = key(at, type.key());
        *at++ = ':';
      }
      at = value(at, field.type);
    }
    at = reserve(at, 3);
    *at++ = kind == TypeId::Array ? ']' : '}';
    return at;
  }

  char* key(char* at, const DataType& type) {
    const size_t start = at - out_.data();
    const bool is_within_key = std::exchange(in_key_, true);
    at = value(at, type);
    in_key_ = is_within_key;
    // Quoting keys within keys would double their backslashes at each level.
    if (out_[start] == '"' || is_within_key) return at;
    unescaped_.assign(out_.data() + start, at);
    return string(out_.data() + start, unescaped_);
  }

  std::string& out_;
  size_t start_;
  ItemCursor in_;
  bool in_key_ = false;
  std::string unescaped_;
};

}  // namespace

void append_json(std::string& out, const DataType& type, Item item) {
  const char* end = JsonText(out, out.size(), item).value(out.data() + out.size(), type);
  out.resize(end - out.data());
}

std::string_view json_text(std::string& room, const DataType& type, Item item) {
  const char* end = JsonText(room, 0, item).value(room.data(), type);
  return {room.data(), end};
}

std::string json_quoted(std::string_view text) {
  ItemWriter item;
  item.add_string(text);
  std::string json;
  append_json(json, {TypeId::Varchar}, item.item());
  return json;
}

}  // namespace frun
