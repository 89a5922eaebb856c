#include "core/data/nested.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

namespace frun {
namespace {

constexpr char kStringEscape = 1;

/// Where the item that starts at `at` ends, which is not past `limit`.
const char* end_of_item(const char* at, const char* limit) {
  for (int open_lists = 0;;) {
    const auto tag = static_cast<uint8_t>(*at++);
    if (tag >= item_tag::kVariant) continue;
    if (tag == item_tag::kString) {
      at = static_cast<const char*>(std::memchr(at, 0, limit - at)) + 1;
    } else if (tag == item_tag::kList) {
      ++open_lists;
    } else if (tag == item_tag::kEnd) {
      --open_lists;
    } else if (tag == item_tag::kDouble) {
      at += sizeof(double);
    } else if (tag > item_tag::kTrue) {
      at += std::abs(tag - item_tag::kZero);
    }
    if (open_lists == 0) return at;
  }
}

template <class T>
void add_physical(ItemWriter& out, const DataType& type, const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    out.add_boolean(value);
  } else if constexpr (std::is_same_v<T, double>) {
    out.add_real(value);
  } else if constexpr (std::is_same_v<T, StringRef>) {
    type.is_nested() ? out.add(Item(value.view())) : out.add_string(value.view());
  } else {
    out.add_integer(value);
  }
}

template <class T>
T physical_of(Item item, const DataType& type, std::string& scratch) {
  if constexpr (std::is_same_v<T, bool>) {
    return item.boolean();
  } else if constexpr (std::is_same_v<T, double>) {
    return item.real();
  } else if constexpr (std::is_same_v<T, StringRef>) {
    return StringRef(type.is_nested() ? item.bytes() : item.string(scratch));
  } else {
    return static_cast<T>(item.integer());
  }
}

}  // namespace

int128 Item::integer() const {
  uint128 bits = tag() < item_tag::kZero ? ~uint128{0} : 0;
  for (const char byte : bytes_.substr(1)) bits = bits << 8 | static_cast<uint8_t>(byte);
  return static_cast<int128>(bits);
}

double Item::real() const {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes_.data() + 1, sizeof bits);
  bits = __builtin_bswap64(bits);
  return std::bit_cast<double>((bits & kDoubleSignBit) != 0 ? bits ^ kDoubleSignBit : ~bits);
}

std::string_view Item::string(std::string& scratch) const {
  const std::string_view text = bytes_.substr(1, bytes_.size() - 2);
  if (text.find(kStringEscape) == std::string_view::npos) return text;
  scratch.clear();
  for (size_t i = 0; i < text.size(); ++i) {
    scratch += text[i] == kStringEscape ? static_cast<char>(text[++i] - 1) : text[i];
  }
  return scratch;
}

Value Item::value(const DataType& type) const {
  if (is_null()) return {};
  std::string scratch;
  return with_physical(type.physical(), [&]<class T>() -> Value {
    const T value = physical_of<T>(*this, type, scratch);
    if constexpr (std::is_same_v<T, StringRef>) {
      return std::string(value.view());
    } else {
      return value;
    }
  });
}

Item item_from(std::string_view bytes) {
  return Item({bytes.begin(), end_of_item(bytes.begin(), bytes.end())});
}

Item ItemReader::next() {
  const char* start = at_;
  at_ = end_of_item(at_, end_);
  return Item({start, at_});
}

Item ItemReader::at(size_t index) const {
  for (const Item item : *this) {
    if (index-- == 0) return item;
  }
  return {};
}

size_t ItemReader::count() const {
  size_t count = 0;
  for (const char* at = at_; at != end_; at = end_of_item(at, end_)) ++count;
  return count;
}

std::optional<Item> find_in_map(Item map, Item key) {
  for (ItemReader entries(map); !entries.at_end();) {
    const auto order = entries.next() <=> key;
    if (order > 0) break;
    const Item value = entries.next();
    if (order == 0) return value;
  }
  return std::nullopt;
}

void ItemWriter::grow(size_t size) { buffer_.resize(std::max(2 * buffer_.size(), size_ + size)); }

void ItemWriter::add_integer(int128 value) {
  const auto bits = static_cast<uint128>(value);
  const uint128 significant = value < 0 ? ~bits : bits;
  const auto high = static_cast<uint64_t>(significant >> 64);
  const int width =
      high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(significant));
  // A negative number drops its leading FF bytes, but keeps one byte to differ from zero.
  const int size = std::max((width + 7) / 8, value < 0 ? 1 : 0);
  const uint128 leading = size == 0 ? 0 : bits << (128 - 8 * size);
  const std::array halves{__builtin_bswap64(leading >> 64), __builtin_bswap64(leading)};
  char* out = reserve(1 + sizeof halves);
  *out = static_cast<char>(value < 0 ? item_tag::kZero - size : item_tag::kZero + size);
  std::memcpy(out + 1, halves.data(), sizeof halves);
  size_ += 1 + size;
}

void ItemWriter::add_real(double value) {
  end_at(write_real_item(reserve(1 + sizeof value), canonical(value)));
}

void ItemWriter::add_string(std::string_view value) {
  add_tag(item_tag::kString);
  char* out = reserve(value.size());
  uint8_t least = UINT8_MAX;
  for (const char byte : value) {
    *out++ = byte;
    least = std::min(least, static_cast<uint8_t>(byte));
  }
  if (least <= kStringEscape) [[unlikely]] {
    out = reserve(2 * value.size());
    for (const char byte : value) {
      const bool escaped = static_cast<uint8_t>(byte) <= kStringEscape;
      if (escaped) *out++ = kStringEscape;
      *out++ = static_cast<char>(byte + (escaped ? 1 : 0));
    }
  }
  end_at(out);
  add_tag(item_tag::kEnd);
}

void ItemWriter::add(const DataType& type, const Column& column, size_t row) {
  if (column.is_null(row)) return add_null();
  with_physical(column.physical(),
                [&]<class T>() { add_physical(*this, type, column.view<T>()[row]); });
}

void ItemWriter::add(const DataType& type, const Value& value) {
  if (is_null(value)) return add_null();
  with_physical(type.physical(), [&]<class T>() {
    if constexpr (std::is_same_v<T, StringRef>) {
      add_physical(*this, type, StringRef(std::get<std::string>(value)));
    } else {
      add_physical(*this, type, std::get<T>(value));
    }
  });
}

void ItemWriter::end_map(size_t start) {
  end_list();
  entries_.clear();
  bool in_order = true;
  for (ItemReader items(item(start)); !items.at_end();) {
    const Item key = items.next();
    in_order = in_order && (entries_.empty() || entries_.back().key < key);
    entries_.push_back({key, items.next()});
  }
  if (in_order) return;
  // Of equal keys, the one written last comes first.
  std::sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
    const auto order = a.key <=> b.key;
    return order != 0 ? order < 0 : a.key.bytes().data() > b.key.bytes().data();
  });
  sorted_.clear();
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (i > 0 && entries_[i].key == entries_[i - 1].key) continue;
    sorted_.append(entries_[i].key.bytes()).append(entries_[i].value.bytes());
  }
  truncate(start + 1);
  append(sorted_);
  end_list();
}

void store_item(ColumnBuilder& column, size_t row, const DataType& type, Item item) {
  if (item.is_null()) return column.set_null(row);
  thread_local std::string scratch;
  column.set_not_null(row);
  with_physical(column.physical(), [&]<class T>() {
    const T value = physical_of<T>(item, type, scratch);
    if constexpr (std::is_same_v<T, StringRef>) {
      column.set_string(row, value.view());
    } else {
      column.set(row, value);
    }
  });
}

Column column_of_items(const DataType& type, std::span<const Item> items) {
  ColumnBuilder column(type.physical(), items.size());
  for (size_t row = 0; row < items.size(); ++row) store_item(column, row, type, items[row]);
  return column.finish(items.size());
}

}  // namespace frun
