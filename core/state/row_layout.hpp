#pragma once

#include <span>
#include <vector>

#include "core/data/column.hpp"
#include "core/data/state_heap.hpp"
#include "core/data/ticks.hpp"
#include "core/state/compact_string.hpp"
#include "core/state/row_shape.hpp"

namespace frun {

/// The bytes that a value of this type takes in an encoded row.
uint32_t stored_width(const DataType& type);

/// How state encodes rows of one schema, each in the same number of bytes.
///
///     | NULL bits | fixed-width fields | strings |
///
/// Nothing is aligned. A field takes only its SQL type's width, and only a nullable one has a bit.
/// A NULL's field is zero, so two rows are equal exactly when their bytes and their strings are.
class RowLayout {
 public:
  struct Options {
    /// A row starts with so many zero bits, in which a stored one can hold flags of its owner.
    uint32_t spare_bits = 0;
    /// Zeros fill the last word of the fixed-width fields.
    bool whole_words = false;
    /// The rows are never hashed or compared, so their strings are CompactStrings, not StringRefs.
    bool opaque = false;
  };

  explicit RowLayout(const Schema& schema) : RowLayout(schema, {}) {}
  RowLayout(const Schema& schema, Options options);

  size_t size() const { return size_; }
  size_t field_count() const { return fields_.size(); }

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
    const bool plain = slot.physical == Physical::Int64 && slot.width == sizeof(int64_t);
    const int64_t value = plain ? load_unaligned<int64_t>(row + slot.offset) : 0;
    // A NULL's field is zero.
    return value != 0 ? value : any_tick(slot, row);
  }

  /// Points the row's long strings at copies in `heap`.
  void keep_strings(std::byte* row, StateHeap& heap) const {
    for (size_t at = fixed_size_; at < size_; at += string_width_) keep_string(row + at, heap);
  }
  void release_strings(const std::byte* row, StateHeap& heap) const {
    for (size_t at = fixed_size_; at < size_; at += string_width_) release_string(row + at, heap);
  }
  /// Overwrites one field of a row whose strings are kept in `heap`.
  void assign_field(size_t field, const std::byte* from, std::byte* to, StateHeap& heap) const;

  template <class Shape = RowShape<>>
  Shape shape() const {
    return {fixed_size_, string_count_};
  }
  /// Calls `fn` with the layout's RowShape, which for the usual keys is known when compiling.
  template <class Fn>
  void with_key_shape(Fn fn) const {
    const size_t words = (fixed_size_ + 7) / 8;
    if (words == 1 && string_count_ == 0) return fn(shape<RowShape<1, 0>>());
    if (words == 2 && string_count_ == 0) return fn(shape<RowShape<2, 0>>());
    if (words == 3 && string_count_ == 0) return fn(shape<RowShape<3, 0>>());
    if (words == 4 && string_count_ == 0) return fn(shape<RowShape<4, 0>>());
    if (words == 0 && string_count_ == 1) return fn(shape<RowShape<0, 1>>());
    if (words == 1 && string_count_ == 1) return fn(shape<RowShape<1, 1>>());
    if (words == 2 && string_count_ == 1) return fn(shape<RowShape<2, 1>>());
    fn(shape());
  }
  /// 128 bits that identify the row's values, and are part of the stored format. Overwrites the
  /// row.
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
  void keep_string(std::byte* at, StateHeap& heap) const {
    if (string_width_ == sizeof(CompactString)) {
      store_unaligned(at, load_unaligned<CompactString>(at).kept_in(heap));
    } else {
      store_unaligned(at, heap.copy(load_unaligned<StringRef>(at)));
    }
  }
  void release_string(const std::byte* at, StateHeap& heap) const {
    if (string_width_ == sizeof(CompactString)) {
      load_unaligned<CompactString>(at).release(heap);
    } else {
      heap.release(load_unaligned<StringRef>(at));
    }
  }

  std::vector<Slot> fields_;
  size_t fixed_size_ = 0;
  size_t string_count_ = 0;
  size_t string_width_;
  size_t size_ = 0;
};

/// Room for one batch of encoded rows, valid until this thread next asks for it.
std::byte* scratch_rows(const RowLayout& layout, size_t count);

}  // namespace frun
