#include "core/state/row_layout.hpp"

namespace frun {
namespace {

/// Calls `fn.template operator()<T, Stored>()` with the types of a value in a column and in a row.
template <class Fn>
void with_stored_type(Physical physical, size_t width, Fn fn) {
  if (physical == Physical::Int64 && width == 1) return fn.template operator()<int64_t, int8_t>();
  if (physical == Physical::Int64 && width == 2) return fn.template operator()<int64_t, int16_t>();
  if (physical == Physical::Int64 && width == 4) return fn.template operator()<int64_t, int32_t>();
  if (physical == Physical::Double && width == 4) return fn.template operator()<double, float>();
  if (physical == Physical::String && width == sizeof(CompactString)) {
    return fn.template operator()<StringRef, CompactString>();
  }
  with_physical(physical, [&]<class T>() { fn.template operator()<T, T>(); });
}

std::byte null_mask(size_t null_bit) { return std::byte{1} << (null_bit % 8); }

}  // namespace

uint32_t stored_width(const DataType& type) {
  switch (type.id) {
    case TypeId::TinyInt: return 1;
    // Narrow values are stored signed.
    case TypeId::UTinyInt:
    case TypeId::SmallInt: return 2;
    case TypeId::USmallInt:
    case TypeId::Integer:
    case TypeId::Date:
    case TypeId::Real: return 4;
    default: return with_physical(type.physical(), []<class T>() -> uint32_t { return sizeof(T); });
  }
}

RowLayout::RowLayout(const Schema& schema, Options options)
    : string_width_(options.opaque ? sizeof(CompactString) : sizeof(StringRef)) {
  uint32_t null_bits = options.spare_bits;
  for (const Field& field : schema) {
    fields_.push_back({.physical = field.type.physical(),
                       .width = stored_width(field.type),
                       .nullable = field.nullable,
                       .null_bit = field.nullable ? null_bits++ : 0});
  }
  uint32_t offset = (null_bits + 7) / 8;
  for (Slot& slot : fields_) {
    if (slot.physical == Physical::String) continue;
    slot.offset = offset;
    offset += slot.width;
  }
  fixed_size_ = options.whole_words ? (offset + 7) / 8 * 8 : offset;
  size_ = fixed_size_;
  for (Slot& slot : fields_) {
    if (slot.physical != Physical::String) continue;
    slot.offset = size_;
    slot.width = string_width_;
    size_ += string_width_;
    ++string_count_;
  }
}

void RowLayout::encode(std::span<const Column> columns, size_t count, std::byte* rows) const {
  const size_t stride = size();
  std::memset(rows, 0, count * stride);
  for (size_t field = 0; field < fields_.size(); ++field) {
    const Slot& slot = fields_[field];
    const Column& column = columns[field];
    with_stored_type(slot.physical, slot.width, [&]<class T, class Stored>() {
      const ColumnView<T> values = column.view<T>();
      std::byte* to = rows + slot.offset;
      for (size_t row = 0, end = count, step = stride; row < end; ++row, to += step) {
        store_unaligned(to, static_cast<Stored>(values[row]));
      }
    });
    if (slot.nullable && column.may_have_nulls()) {
      (RowMask::first(count) & ~column.valid()).for_each([&](size_t row) {
        rows[row * stride + slot.null_bit / 8] |= null_mask(slot.null_bit);
      });
    }
  }
}

Column RowLayout::decode(size_t field, std::span<std::byte* const> rows, size_t offset) const {
  const Slot slot = fields_[field];
  ColumnBuilder builder(slot.physical, rows.size());
  std::byte null_bytes{0};
  with_stored_type(slot.physical, slot.width, [&]<class T, class Stored>() {
    T* values = builder.values<T>();
    std::byte seen{0};
    for (size_t i = 0; i < rows.size(); ++i) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a TINYINT is signed.
      values[i] = static_cast<T>(load_unaligned<Stored>(rows[i] + offset + slot.offset));
      seen |= rows[i][offset + slot.null_bit / 8];
    }
    null_bytes = seen;
  });
  const std::byte mask = null_mask(slot.null_bit);
  if (slot.nullable && (null_bytes & mask) != std::byte{0}) {
    builder.set_valid(RowMask::where(rows.size(), [&](size_t i) {
      return (rows[i][offset + slot.null_bit / 8] & mask) == std::byte{0};
    }));
  }
  return builder.finish(rows.size());
}

std::vector<Column> RowLayout::decode(std::span<std::byte* const> rows, size_t offset) const {
  std::vector<Column> columns;
  columns.reserve(fields_.size());
  for (size_t field = 0; field < fields_.size(); ++field) {
    columns.push_back(decode(field, rows, offset));
  }
  return columns;
}

Tick RowLayout::any_tick(const Slot& slot, const std::byte* row) {
  Tick tick = kLastTick;
  if (slot.nullable && (row[slot.null_bit / 8] & null_mask(slot.null_bit)) != std::byte{0}) {
    return tick;
  }
  with_stored_type(slot.physical, slot.width, [&]<class T, class Stored>() {
    if constexpr (!std::is_same_v<T, StringRef> && !std::is_same_v<T, bool>) {
      tick = to_tick(T{load_unaligned<Stored>(row + slot.offset)});
    }
  });
  return tick;
}

void RowLayout::assign_field(size_t field, const std::byte* from, std::byte* to,
                             StateHeap& heap) const {
  const Slot& slot = fields_[field];
  if (slot.physical == Physical::String) release_string(to + slot.offset, heap);
  std::memcpy(to + slot.offset, from + slot.offset, slot.width);
  if (slot.physical == Physical::String) keep_string(to + slot.offset, heap);
  if (slot.nullable) {
    const size_t at = slot.null_bit / 8;
    to[at] = (to[at] & ~null_mask(slot.null_bit)) | (from[at] & null_mask(slot.null_bit));
  }
}

uint128 RowLayout::fingerprint(std::byte* row) const {
  for (size_t at = fixed_size_; at < size_; at += sizeof(StringRef)) {
    const auto text = load_unaligned<StringRef>(row + at);
    if (!text.is_inline()) store_unaligned(row + at, fingerprint_bytes(text.view()));
  }
  return fingerprint_bytes({reinterpret_cast<const char*>(row), size()});
}

std::byte* scratch_rows(const RowLayout& layout, size_t count) {
  thread_local std::vector<std::byte> bytes;
  bytes.resize(std::max(bytes.size(), count * layout.size() + sizeof(uint64_t)));
  return bytes.data();
}

}  // namespace frun
