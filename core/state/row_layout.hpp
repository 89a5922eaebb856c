#pragma once

#include <span>
#include <vector>

#include "core/data/column.hpp"
#include "core/data/state_heap.hpp"
#include "core/data/ticks.hpp"
#include "core/state/row_shape.hpp"

namespace frun {

/// The bytes that a value of this type takes in an encoded row.
uint32_t stored_width(const DataType& type);

/// How state encodes rows of one schema, each in the same number of bytes.
///
///     | NULL bits | fixed-width fields, unaligned | zeros to a whole word | StringRefs |
///
/// A field takes only its SQL type's width, and only a nullable one has a bit. A NULL's field is
/// zero, so two rows are equal exactly when their words and their strings are.
class RowLayout {
 public:
  /// A row starts with `spare_bytes` zeros, in which a stored one can hold flags of its owner.
  explicit RowLayout(const Schema& schema, uint32_t spare_bytes = 0);

  /// A multiple of 8.
  size_t size() const { return fixed_words_ * 8 + string_count_ * sizeof(StringRef); }
  size_t fixed_words() const { return fixed_words_; }
  size_t field_count() const { return fields_.size(); }
  bool has_strings() const { return string_count_ != 0; }

  /// Writes the first `count` rows of `columns`, one after another, over `rows`. Long strings
  /// still point into the columns.
  void encode(std::span<const Column> columns, size_t count, std::byte* rows) const;
  /// One field of the rows that start `offset` bytes after each of `rows`. Long strings point to
  /// wherever the rows' do.
  Column decode(size_t field, std::span<std::byte* const> rows, size_t offset) const;
  std::vector<Column> decode(std::span<std::byte* const> rows, size_t offset) const;

  /// A field that has ticks. NULL is kLastTick.
  Tick tick(size_t field, const std::byte* row) const {
    const Slot& slot = fields_[field];
    int64_t value = 0;
    const bool plain = slot.physical == Physical::Int64 && slot.width == sizeof value;
    if (plain) std::memcpy(&value, row + slot.offset, sizeof value);
    // A NULL's field is zero.
    return value != 0 ? value : any_tick(slot, row);
  }

  /// Points the row's long strings at copies in `heap`.
  void keep_strings(std::byte* row, StateHeap& heap) const {
    for (StringRef& text : strings(row)) text = heap.copy(text);
  }
  void release_strings(std::byte* row, StateHeap& heap) const {
    for (const StringRef& text : strings(row)) heap.release(text);
  }
  /// Overwrites one field of a row whose strings are kept in `heap`.
  void assign_field(size_t field, const std::byte* from, std::byte* to, StateHeap& heap) const;

  RowShape<> shape() const { return {fixed_words_, string_count_}; }
  /// Calls `fn` with the layout's RowShape, which for the usual keys is known when compiling.
  template <class Fn>
  void with_key_shape(Fn fn) const {
    if (fixed_words_ == 1 && string_count_ == 0) return fn(RowShape<1, 0>());
    if (fixed_words_ == 2 && string_count_ == 0) return fn(RowShape<2, 0>());
    if (fixed_words_ == 3 && string_count_ == 0) return fn(RowShape<3, 0>());
    if (fixed_words_ == 4 && string_count_ == 0) return fn(RowShape<4, 0>());
    if (fixed_words_ == 1 && string_count_ == 1) return fn(RowShape<1, 1>());
    if (fixed_words_ == 2 && string_count_ == 1) return fn(RowShape<2, 1>());
    fn(shape());
  }
  /// 128 bits that identify the row's values. Overwrites the row.
  uint128 fingerprint(std::byte* row) const;

 private:
  struct Slot {
    Physical physical;
    uint32_t width;
    uint32_t offset = 0;
    bool nullable;
    uint32_t null_bit = 0;
  };

  static Tick any_tick(const Slot& slot, const std::byte* row);
  std::span<StringRef> strings(const std::byte* row) const {
    return {reinterpret_cast<StringRef*>(const_cast<std::byte*>(row) + fixed_words_ * 8),
            string_count_};
  }

  std::vector<Slot> fields_;
  size_t fixed_words_ = 0;
  size_t string_count_ = 0;
};

/// Room for one batch of encoded rows, valid until this thread next asks for it.
std::byte* scratch_rows(const RowLayout& layout, size_t count);

}  // namespace frun
