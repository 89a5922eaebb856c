#include "core/state/sort_layout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/data/decimal.hpp"
#include "core/state/row_layout.hpp"

namespace frun {
namespace {

/// Calls `fn.template operator()<T, Stored>()` with the types of a value in a column and in a row.
template <class Fn>
decltype(auto) with_sorted_type(Physical physical, size_t width, Fn fn) {
  if (physical == Physical::Bool) return fn.template operator()<bool, uint8_t>();
  if (physical == Physical::Double) return fn.template operator()<double, uint64_t>();
  if (physical == Physical::Int128) return fn.template operator()<int128, uint128>();
  if (width == 1) return fn.template operator()<int64_t, uint8_t>();
  if (width == 2) return fn.template operator()<int64_t, uint16_t>();
  if (width == 4) return fn.template operator()<int64_t, uint32_t>();
  return fn.template operator()<int64_t, uint64_t>();
}

template <class Stored>
Stored swap_bytes(Stored value) {
  if constexpr (sizeof(Stored) == 16) {
    return uint128{__builtin_bswap64(value)} << 64 | __builtin_bswap64(value >> 64);
  } else {
    return __builtin_bswap64(value) >> (64 - 8 * sizeof(Stored));
  }
}

template <class Stored>
Stored load_big_endian(const std::byte* bytes) {
  Stored value;
  std::memcpy(&value, bytes, sizeof value);
  return swap_bytes(value);
}

/// Makes a double's bits order as a signed integer. It is its own inverse.
uint64_t flip_if_negative(uint64_t bits) {
  return bits >> 63 != 0 ? bits ^ ~uint64_t{0} >> 1 : bits;
}

/// Maps values to unsigned numbers in the same order, and back.
template <class T, class Stored>
struct OrderCode {
  Stored flipped;
  /// The sign bit of a signed type.
  Stored sign;

  OrderCode(uint128 flipped_bits, bool descending)
      : flipped(flipped_bits), sign(descending ? ~flipped_bits : flipped_bits) {}

  Stored encode(T value) const {
    if constexpr (std::is_same_v<T, double>) {
      return flip_if_negative(std::bit_cast<uint64_t>(value)) ^ flipped;
    } else {
      return static_cast<Stored>(value) ^ flipped;
    }
  }
  T decode(Stored stored) const {
    const Stored bits = stored ^ flipped;
    if constexpr (std::is_same_v<T, double>) {
      return std::bit_cast<double>(flip_if_negative(bits));
    } else if constexpr (sizeof(Stored) < sizeof(T)) {
      return int64_t{static_cast<Stored>(bits ^ sign)} - sign;
    } else {
      return static_cast<T>(bits);
    }
  }
};

template <class T>
int sign_of_difference(T a, T b) {
  return int{b < a} - int{a < b};
}

/// The sign of a - (b + distance).
int compare_with_sum(uint128 a, uint128 b, int128 distance) {
  if (a >= b) return distance < 0 ? 1 : sign_of_difference(a - b, magnitude(distance));
  return distance >= 0 ? -1 : sign_of_difference(magnitude(distance), b - a);
}

bool is_signed(const DataType& type) {
  return type.physical() != Physical::Bool && !(type.is_integer() && exact_range(type).min == 0);
}

}  // namespace

SortLayout::SortLayout(const Schema& schema, std::span<const ColumnOrder> fields,
                       size_t key_fields) {
  uint32_t offset = 0;
  for (const ColumnOrder& order : fields) {
    const Field& field = schema[order.column];
    Slot& slot = fields_.emplace_back(Slot{order.column, field.type.physical(), order.descending,
                                           field.nullable, std::byte{!order.nulls_first}});
    slot.flag_offset = offset;
    offset += slot.nullable ? 1 : 0;
    if (slot.physical == Physical::String) continue;
    slot.offset = offset;
    slot.width = slot.physical == Physical::Double ? sizeof(double) : stored_width(field.type);
    slot.flipped = is_signed(field.type) ? uint128{1} << (8 * slot.width - 1) : 0;
    if (slot.descending) slot.flipped = ~slot.flipped;
    offset += slot.width;
  }
  size_ = fixed_size_ = (offset + 7) / 8 * 8;
  for (Slot& slot : fields_) {
    if (slot.physical != Physical::String) continue;
    slot.offset = size_;
    size_ += sizeof(StringRef);
  }
  steps_ = plan_steps(fields_);
  key_steps_ = plan_steps(std::span(fields_).first(key_fields));
}

std::vector<SortLayout::Step> SortLayout::plan_steps(std::span<const Slot> fields) {
  // A word is loaded unaligned only after a string field, so the strings' bytes follow it.
  std::vector<Step> steps;
  uint32_t done = 0;
  uint32_t end = 0;
  const auto cover_fixed_bytes = [&] {
    while (done < end) {
      const uint32_t bytes = std::min(end - done, 8U);
      steps.push_back({~uint64_t{0} << (64 - 8 * bytes), done, false});
      done += bytes;
    }
  };
  for (const Slot& slot : fields) {
    end += (slot.nullable ? 1 : 0) + slot.width;
    if (slot.physical != Physical::String) continue;
    cover_fixed_bytes();
    steps.push_back({0, slot.offset, slot.descending});
  }
  cover_fixed_bytes();
  return steps;
}

void SortLayout::encode(const Batch& batch, std::byte* rows) const {
  const size_t stride = size_;
  const size_t count = batch.size;
  if (stride == 0) return;
  std::memset(rows, 0, count * stride);
  for (const Slot& slot : fields_) {
    const Column& column = batch.columns[slot.column];
    std::byte* const first = rows + slot.offset;
    if (slot.physical == Physical::String) {
      const ColumnView<StringRef> values = column.view<StringRef>();
      for (size_t row = 0; row < count; ++row) {
        std::memcpy(first + row * stride, &values[row], sizeof(StringRef));
      }
    } else {
      with_sorted_type(slot.physical, slot.width, [&]<class T, class Stored>() {
        const OrderCode<T, Stored> code(slot.flipped, slot.descending);
        const ColumnView<T> values = column.view<T>();
        for (size_t row = 0; row < count; ++row) {
          const Stored value = swap_bytes(code.encode(values[row]));
          std::memcpy(first + row * stride, &value, sizeof value);
        }
      });
    }
    if (!slot.nullable) continue;
    std::byte* const flags = rows + slot.flag_offset;
    const RowMask flagged = slot.null_flag == std::byte{1} ? ~column.valid() : column.valid();
    (flagged & RowMask::first(count)).for_each([=](size_t row) {
      flags[row * stride] = std::byte{1};
    });
  }
}

Column SortLayout::decode(size_t field, std::span<const std::byte* const> rows) const {
  const Slot slot = fields_[field];
  ColumnBuilder builder(slot.physical, rows.size());
  if (slot.physical == Physical::String) {
    auto* values = builder.values<StringRef>();
    for (size_t i = 0; i < rows.size(); ++i) values[i] = string_at(rows[i], slot.offset);
  } else {
    with_sorted_type(slot.physical, slot.width, [&]<class T, class Stored>() {
      const OrderCode<T, Stored> code(slot.flipped, slot.descending);
      T* values = builder.values<T>();
      for (size_t i = 0; i < rows.size(); ++i) {
        values[i] = code.decode(load_big_endian<Stored>(rows[i] + slot.offset));
      }
    });
  }
  if (slot.nullable) {
    builder.set_valid(RowMask::where(
        rows.size(), [&](size_t i) { return rows[i][slot.flag_offset] != slot.null_flag; }));
  }
  return builder.finish(rows.size());
}

Tick SortLayout::tick(size_t field, const std::byte* row) const {
  const Slot& slot = fields_[field];
  return with_sorted_type(slot.physical, slot.width, [&]<class T, class Stored>() {
    const OrderCode<T, Stored> code(slot.flipped, slot.descending);
    return to_tick(
        decltype(T{} + int64_t{}){code.decode(load_big_endian<Stored>(row + slot.offset))});
  });
}

int SortLayout::compare_keys(const std::byte* a, const std::byte* b, int128 exact,
                             double inexact) const {
  if (is_null(0, a) || is_null(0, b)) return compare_keys(a, b);
  const Slot& slot = fields_[0];
  return with_sorted_type(slot.physical, slot.width, [&]<class T, class Stored>() {
    const auto x = load_big_endian<Stored>(a + slot.offset);
    const auto y = load_big_endian<Stored>(b + slot.offset);
    if constexpr (std::is_same_v<T, double>) {
      // Read as if ascending, a descending key is negated, and so ascends.
      const OrderCode<T, Stored> code(uint128{1} << 63, false);
      const double key = code.decode(x);
      const double bound = code.decode(y) + inexact;
      if (std::isnan(key) || std::isnan(bound)) return compare_keys(a, b);
      return sign_of_difference(key, bound);
    } else {
      return compare_with_sum(x, y, exact);
    }
  });
}

uint64_t SortLayout::prefix(const std::byte* row) const {
  uint64_t prefix = 0;
  int bits = 0;
  for (const Step& step : steps_) {
    if (step.mask == 0) {
      const StringRef& text = string_at(row, step.offset);
      uint64_t bytes = 0;
      // Even a short string has this many bytes, padded with zeros.
      std::memcpy(&bytes, text.data(), sizeof bytes);
      return prefix | __builtin_bswap64(step.descending ? ~bytes : bytes) >> bits;
    }
    prefix = word_at(row, step);
    bits = 64 - std::countr_zero(step.mask);
    if (bits == 64) break;
  }
  return prefix;
}

}  // namespace frun
