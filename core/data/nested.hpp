#pragma once

#include <bit>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/column.hpp"

// The encoding of ARRAY, MAP, ROW and VARIANT values. A value of any type, or a NULL, is an item:
//
//     NULL      01
//     Bool      02 or 03
//     integer   20+n, then n big-endian bytes; 20-n for a negative one. Int64 and Int128 alike.
//     Double    40, then 8 bytes that sort as the number does
//     String    41, the bytes with 00 as 01 01 and 01 as 01 02, then 00
//     list      42, items, then 00
//     VARIANT   80+kind, then one item (see variant.hpp)
//
// An ARRAY is the list of its elements, a ROW that of its fields, and a MAP that of its keys, each
// followed by its value, in the order of the keys, which are unique. A column of a nested type
// holds each value's item as a string.
//
// Equal values have equal bytes, and items of one type sort bytewise as SQL sorts them, with NULL
// first. An item's end can be found without its type.

namespace frun {

namespace item_tag {
inline constexpr uint8_t kEnd = 0x00;
inline constexpr uint8_t kNull = 0x01;
inline constexpr uint8_t kFalse = 0x02;
inline constexpr uint8_t kTrue = 0x03;
inline constexpr uint8_t kZero = 0x20;
inline constexpr uint8_t kDouble = 0x40;
inline constexpr uint8_t kString = 0x41;
inline constexpr uint8_t kList = 0x42;
inline constexpr uint8_t kVariant = 0x80;
}  // namespace item_tag

inline constexpr uint64_t kDoubleSignBit = uint64_t{1} << 63;

/// A view of one encoded value. Items of one type compare as their values do.
class Item {
 public:
  /// NULL.
  Item() = default;
  /// `bytes` are a whole item, such as the value of a nested column. Beware that the view of a
  /// short StringRef points into that StringRef.
  explicit Item(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes() const { return bytes_; }
  uint8_t tag() const { return static_cast<uint8_t>(bytes_[0]); }
  bool is_null() const { return tag() == item_tag::kNull; }

  bool boolean() const { return tag() == item_tag::kTrue; }
  /// Of any type that is Int64 or Int128.
  int128 integer() const {
    uint128 bits = tag() < item_tag::kZero ? ~uint128{0} : 0;
    for (size_t i = 1; i < bytes_.size(); ++i) bits = bits << 8 | static_cast<uint8_t>(bytes_[i]);
    return static_cast<int128>(bits);
  }
  double real() const {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes_.data() + 1, sizeof bits);
    bits = __builtin_bswap64(bits);
    return std::bit_cast<double>((bits & kDoubleSignBit) != 0 ? bits ^ kDoubleSignBit : ~bits);
  }
  /// Of a text or binary type. Points into the item, or into `scratch` if it had to be unescaped.
  std::string_view string(std::string& scratch) const;
  /// Boxed, as a column of `type` would hold it.
  Value value(const DataType& type) const;

  auto operator<=>(const Item&) const = default;

 private:
  std::string_view bytes_ = "\x01";
};

/// The item with which `bytes` start.
Item item_from(std::string_view bytes);

/// Walks the items of an ARRAY, MAP or ROW: `for (Item element : ItemReader(array))`, or `next`.
class ItemReader {
 public:
  /// `list` is not NULL.
  explicit ItemReader(Item list) : at_(list.bytes().data() + 1), end_(&list.bytes().back()) {}
  explicit ItemReader(std::string_view list) : ItemReader(Item(list)) {}

  bool at_end() const { return at_ == end_; }
  /// Not `at_end`.
  Item next() {
    // Most items are numbers, whose tags give their sizes.
    const auto tag = static_cast<uint8_t>(*at_);
    const bool is_sized = tag >= item_tag::kZero && tag <= item_tag::kDouble;
    const size_t size = tag == item_tag::kDouble ? sizeof(double) : tag - item_tag::kZero;
    const Item item = is_sized ? Item({at_, 1 + size}) : item_from({at_, end_});
    at_ += item.bytes().size();
    return item;
  }
  /// The item that is `index` places on, or NULL if there are fewer.
  Item at(size_t index) const;
  /// How many items are left. A MAP has two for each entry.
  size_t count() const;

  class Iterator;
  Iterator begin() const;
  std::nullptr_t end() const { return nullptr; }

 private:
  const char* at_;
  const char* end_;
};

class ItemReader::Iterator {
 public:
  explicit Iterator(ItemReader reader) : reader_(reader) { ++*this; }
  Item operator*() const { return item_; }
  void operator++() {
    done_ = reader_.at_end();
    if (!done_) item_ = reader_.next();
  }
  bool operator==(std::nullptr_t) const { return done_; }

 private:
  ItemReader reader_;
  Item item_;
  bool done_ = false;
};

inline ItemReader::Iterator ItemReader::begin() const { return Iterator(*this); }

/// The value of `key` in a MAP, or nothing.
std::optional<Item> find_in_map(Item map, Item key);

inline constexpr size_t kNumberItemRoom = 9;

/// Each writes an item, within kNumberItemRoom, and gives its end.
inline char* write_count_item(char* out, uint32_t value) {
  const int size = static_cast<int>(std::bit_width(value) + 7) / 8;
  const uint32_t bytes = __builtin_bswap32(uint64_t{value} << (32 - 8 * size));
  *out = static_cast<char>(item_tag::kZero + size);
  std::memcpy(out + 1, &bytes, sizeof bytes);
  return out + 1 + size;
}
/// `value` is canonical.
inline char* write_real_item(char* out, double value) {
  auto bits = std::bit_cast<uint64_t>(value);
  bits = __builtin_bswap64((bits & kDoubleSignBit) != 0 ? ~bits : bits ^ kDoubleSignBit);
  *out = item_tag::kDouble;
  std::memcpy(out + 1, &bits, sizeof bits);
  return out + 1 + sizeof bits;
}

/// Appends items to a buffer. Keep one and `clear` it for each row: it then stops allocating.
/// Nothing that is added may point into the writer itself.
class ItemWriter {
 public:
  void clear() { size_ = 0; }
  size_t size() const { return size_; }
  /// Drops all that was written since `size()` gave `size`.
  void truncate(size_t size) { size_ = size; }
  /// What was written, valid until the next change.
  std::string_view bytes() const { return {buffer_.data(), size_}; }
  /// The one item that was written since `size()` gave `start`.
  Item item(size_t start = 0) const { return Item(bytes().substr(start)); }

  void add(Item item) { append(item.bytes()); }
  void add_tag(uint8_t tag) {
    *reserve(1) = static_cast<char>(tag);
    ++size_;
  }
  void add_null() { add_tag(item_tag::kNull); }
  void add_boolean(bool value) { add_tag(value ? item_tag::kTrue : item_tag::kFalse); }
  void add_integer(int128 value) {
    if (static_cast<uint128>(value) >> 32 != 0) return add_any_integer(value);
    end_at(write_count_item(reserve(kNumberItemRoom), static_cast<uint32_t>(value)));
  }
  void add_real(double value) {
    end_at(write_real_item(reserve(kNumberItemRoom), canonical(value)));
  }
  /// Of a text or binary type.
  void add_string(std::string_view value);
  /// The value or NULL in a row of a column of `type`.
  void add(const DataType& type, const Column& column, size_t row);
  void add(const DataType& type, const Value& value);

  /// Starts an ARRAY, ROW or MAP, and gives its place, for `end_map`.
  size_t begin_list() {
    add_tag(item_tag::kList);
    return size() - 1;
  }
  void end_list() { add_tag(item_tag::kEnd); }
  /// Ends a list of keys and values, and sorts it. Of entries with equal keys, the last stays.
  void end_map(size_t start);

  /// Room for `size` more bytes, for a caller that encodes items itself and then calls `end_at`.
  char* reserve(size_t size) {
    if (size_ + size > buffer_.size()) grow(size);
    return buffer_.data() + size_;
  }
  void end_at(const char* end) { size_ = end - buffer_.data(); }

 private:
  struct Entry {
    Item key;
    Item value;
  };

  void add_any_integer(int128 value);
  void grow(size_t size);
  void append(std::string_view bytes) {
    std::memcpy(reserve(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  std::string buffer_;
  size_t size_ = 0;
  std::string sorted_;
  std::vector<Entry> entries_;
};

/// Stores a copy of `item`, which may be NULL, in a row of a column of `type`.
void store_item(ColumnBuilder& column, size_t row, const DataType& type, Item item);
/// A column of `type` with copies of `items`, of which there are at most kBatchRows.
Column column_of_items(const DataType& type, std::span<const Item> items);

/// The value in a row of a column of a nested type, or NULL. Valid as long as the column.
inline Item item_at(const Column& column, size_t row) {
  return column.is_null(row) ? Item() : Item(column.view<StringRef>()[row].view());
}

}  // namespace frun
