#include "core/data/nested.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"

namespace frun {
namespace {

constexpr char kStringEscape = 1;

/// Not 0 if a byte of `word` is below `limit`. Its lowest bit lies in the first such byte.
template <class Word>
Word bytes_below(Word word, uint8_t limit) {
  constexpr auto kOnes = static_cast<Word>(0x0101'0101'0101'0101);
  return (word - kOnes * limit) & ~word & kOnes << 7;
}

/// Also calls `visit(offset, word)` with words that cover `text`. Most texts are too short to be
/// worth a call of memchr or memcpy.
template <class Visit>
[[gnu::always_inline]] inline bool has_byte_to_escape(std::string_view text, Visit visit) {
  const auto scan = [&]<class Word>() {
    Word found = 0;
    const auto look = [&](size_t at) {
      const auto word = load_unaligned<Word>(text.data() + at);
      visit(at, word);
      found |= bytes_below(word, kStringEscape + 1);
    };
    for (size_t at = 0; at + sizeof(Word) < text.size(); at += sizeof(Word)) look(at);
    look(text.size() - sizeof(Word));
    return found != 0;
  };
  if (text.size() >= sizeof(uint64_t)) return scan.template operator()<uint64_t>();
  if (text.size() >= sizeof(uint32_t)) return scan.template operator()<uint32_t>();
  return !text.empty() && scan.template operator()<uint8_t>();
}

[[gnu::always_inline]] inline const char* end_of_string(const char* at, const char* limit) {
  for (int words = 0; words < 2 && limit - at >= 8; ++words, at += 8) {
    const uint64_t ends = bytes_below(load_unaligned<uint64_t>(at), 1);
    if (ends != 0) return at + std::countr_zero(ends) / 8 + 1;
  }
  if (limit - at >= 8) return static_cast<const char*>(std::memchr(at, 0, limit - at)) + 1;
  while (*at != item_tag::kEnd) ++at;
  return at + 1;
}

/// Where the item that starts at `at` ends, which is not past `limit`.
inline const char* end_of_item(const char* at, const char* limit) {
  for (int open_lists = 0;;) {
    const auto tag = static_cast<uint8_t>(*at++);
    if (tag >= item_tag::kVariant) continue;
    if (tag == item_tag::kString) {
      at = end_of_string(at, limit);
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

std::string_view Item::string(std::string& scratch) const {
  const std::string_view text = bytes_.substr(1, bytes_.size() - 2);
  if (!has_byte_to_escape(text, [](size_t /*at*/, auto /*word*/) {})) return text;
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

void ItemWriter::add_any_integer(int128 value) {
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

void ItemWriter::add_string(std::string_view value) {
  char* out = reserve(value.size() + 2);
  *out++ = item_tag::kString;
  const auto copy = [out](size_t at, auto word) { std::memcpy(out + at, &word, sizeof word); };
  if (has_byte_to_escape(value, copy)) [[unlikely]] {
    out = reserve(2 * value.size() + 2) + 1;
    for (const char byte : value) {
      const bool escaped = static_cast<uint8_t>(byte) <= kStringEscape;
      if (escaped) *out++ = kStringEscape;
      *out++ = static_cast<char>(byte + (escaped ? 1 : 0));
    }
  } else {
    out += value.size();
  }
  *out++ = item_tag::kEnd;
  end_at(out);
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
