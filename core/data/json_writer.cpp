#include "core/data/json_writer.hpp"

#include <cmath>
#include <utility>

#include "core/data/item_text.hpp"
#include "core/data/json_syntax.hpp"
#include "core/data/text.hpp"
#include "core/data/variant.hpp"

namespace frun {
namespace {

/// Writes past the end of a string, which it grows ahead of need and trims when it is destroyed.
class JsonText {
 public:
  explicit JsonText(std::string& out) : out_(out), at_(out.data() + out.size()) {}
  JsonText(const JsonText&) = delete;
  ~JsonText() { out_.resize(at_ - out_.data()); }

  void value(const DataType& type, Item item) {
    if (item.is_null()) {
      at_ = std::copy_n("null", 4, reserve(at_, 4));
    } else if (type.id == TypeId::Variant) {
      const Variant variant(item);
      value(variant.type(), variant.content());
    } else if (type.is_nested()) {
      list(type, item);
    } else if (type.is_text()) {
      string(item.string(unescaped_));
    } else if (type.is_binary()) {
      const std::string_view bytes = item.string(unescaped_);
      at_ = write_json_bytes(reserve(at_, 4 * bytes.size() + kValueRoom), bytes);
    } else {
      scalar(type, item);
    }
  }

 private:
  static constexpr size_t kValueRoom = kMaxScalarTextSize + 2;

  char* reserve(char* at, size_t size) {
    const size_t used = at - out_.data();
    if (out_.size() - used < size) out_.resize(used + size + (used - start_) + 2 * kValueRoom);
    return out_.data() + used;
  }

  void put(char c) {
    at_ = reserve(at_, 1);
    *at_++ = c;
  }

  /// Most keys and values are too short to repay a search by vectors.
  bool short_plain_string(std::string_view text) {
    constexpr size_t kMaxSize = 24;
    if (text.size() > kMaxSize) return false;
    char* out = at_ = reserve(at_, kMaxSize + 2);
    *out++ = '"';
    for (const char c : text) {
      if (kNeedsJsonEscape(c) != 0) return false;
      *out++ = c;
    }
    *out++ = '"';
    at_ = out;
    return true;
  }

  void string(std::string_view text) {
    if (short_plain_string(text)) return;
    put('"');
    at_ = write_json_escaped(at_, text, [this](char* at, size_t n) { return reserve(at, n); });
    *at_++ = '"';
  }

  void scalar(const DataType& type, Item item) {
    // JSON has no number for NaN and the infinities.
    const bool bare = type.is_float() ? std::isfinite(item.real())
                                      : type.is_numeric() || type.id == TypeId::Boolean;
    if (!bare) put('"');
    at_ = write_scalar_item(reserve(at_, kValueRoom), type, item, true);
    if (!bare) put('"');
  }

  void list(const DataType& type, Item item) {
    const std::span<const Field> fields = type.fields();
    put(type.id == TypeId::Array ? '[' : '{');
    size_t index = 0;
    for (ItemReader members(item); !members.at_end(); ++index) {
      if (index != 0) put(',');
      const Field& field = type.id == TypeId::Row ? fields[index] : fields.back();
      if (type.id != TypeId::Array) {
        type.id == TypeId::Row ? string(field.name) : key(type.key(), members.next());
        put(':');
      }
      value(field.type, members.next());
    }
    put(type.id == TypeId::Array ? ']' : '}');
  }

  void key(const DataType& type, Item item) {
    const size_t start = at_ - out_.data();
    const bool is_within_key = std::exchange(in_key_, true);
    value(type, item);
    in_key_ = is_within_key;
    // Quoting keys within keys would double their backslashes at each level.
    if (out_[start] == '"' || is_within_key) return;
    unescaped_.assign(out_.data() + start, at_);
    at_ = out_.data() + start;
    string(unescaped_);
  }

  std::string& out_;
  const size_t start_ = out_.size();
  char* at_;
  bool in_key_ = false;
  std::string unescaped_;
};

}  // namespace

void append_json(std::string& out, const DataType& type, Item item) {
  JsonText(out).value(type, item);
}

std::string json_quoted(std::string_view text) {
  ItemWriter item;
  item.add_string(text);
  std::string json;
  append_json(json, {TypeId::Varchar}, item.item());
  return json;
}

}  // namespace frun
