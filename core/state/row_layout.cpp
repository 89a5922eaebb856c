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

RowLayout::RowLayout(const Schema& schema, uint32_t spare_bytes) {
  uint32_t null_bits = 8 * spare_bytes;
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
  fixed_words_ = (offset + 7) / 8;
  for (Slot& slot : fields_) {
    if (slot.physical != Physical::String) continue;
    slot.offset = size();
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
        const auto value = static_cast<Stored>(values[row]);
        std::memcpy(to, &value, sizeof value);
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
      Stored value;
      std::memcpy(static_cast<void*>(&value), rows[i] + offset + slot.offset, sizeof value);
      values[i] = value;  // NOLINT(bugprone-signed-char-misuse)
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
      Stored value;
      std::memcpy(&value, row + slot.offset, sizeof value);
      tick = to_tick(T{value});
    }
  });
  return tick;
}

void RowLayout::assign_field(size_t field, const std::byte* from, std::byte* to,
                             StateHeap& heap) const {
  const Slot& slot = fields_[field];
  if (slot.physical == Physical::String) {
    auto& text = *reinterpret_cast<StringRef*>(to + slot.offset);
    heap.release(text);
    text = heap.copy(*reinterpret_cast<const StringRef*>(from + slot.offset));
  } else {
    std::memcpy(to + slot.offset, from + slot.offset, slot.width);
  }
  if (slot.nullable) {
    const size_t at = slot.null_bit / 8;
    to[at] = (to[at] & ~null_mask(slot.null_bit)) | (from[at] & null_mask(slot.null_bit));
  }
}

uint128 RowLayout::fingerprint(std::byte* row) const {
  for (StringRef& text : strings(row)) {
    if (text.is_inline()) continue;
    const uint128 digest = fingerprint_bytes(text.view());
    std::memcpy(static_cast<void*>(&text), &digest, sizeof digest);
  }
  return fingerprint_bytes({reinterpret_cast<const char*>(row), size()});
}

std::byte* scratch_rows(const RowLayout& layout, size_t count) {
  thread_local std::vector<uint64_t> words(1);
  if (words.size() * 8 < count * layout.size()) words.resize(count * layout.size() / 8);
  return reinterpret_cast<std::byte*>(words.data());
}

}  // namespace frun
