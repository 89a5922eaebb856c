#pragma once

#include <limits>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "core/data/error.hpp"
#include "core/data/row_mask.hpp"
#include "core/data/string_ref.hpp"
#include "core/data/types.hpp"
#include "core/data/value.hpp"

namespace frun {

/// A row's place in its batch.
using RowIndex = uint16_t;

/// Keeps bytes alive that strings point into.
using Keepalive = std::shared_ptr<const void>;

/// Calls `fn.template operator()<T>()` with the C++ type that holds `physical`.
template <class Fn>
decltype(auto) with_physical(Physical physical, Fn&& fn) {
  switch (physical) {
    case Physical::Bool: return fn.template operator()<bool>();
    case Physical::Int64: return fn.template operator()<int64_t>();
    case Physical::Int128: return fn.template operator()<int128>();
    case Physical::Double: return fn.template operator()<double>();
    case Physical::String: return fn.template operator()<StringRef>();
  }
  FRUN_UNREACHABLE();
}

/// The form in which columns hold a double, so that equal values have equal bytes.
inline double canonical(double value) {
  return value != value ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
}

/// SQL's order on non-NULL values: NaN equals itself and follows every number.
template <class T>
bool sql_less(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, double>) {
    return a < b || (b != b && a == a);
  } else {
    return a < b;
  }
}

/// Reads a flat or a constant column without a branch.
template <class T>
class ColumnView {
 public:
  ColumnView(const T* values, bool constant) : values_(values), mask_(constant ? 0 : ~size_t{0}) {}
  const T& operator[](size_t row) const { return values_[row & mask_]; }

 private:
  const T* values_;
  size_t mask_;
};

/// The immutable values of one column of a batch, which knows their number. Copies share them.
///
/// A column is flat, or constant: one value that stands for every row. The slot of a NULL holds
/// zero bytes, so hashing, copying and comparing need not look at validity first.
class Column {
 public:
  Column() = default;
  static Column constant(Physical physical, const Value& value);

  Physical physical() const { return data_->physical; }
  bool is_constant() const { return data_->constant; }

  /// False guarantees that no row is NULL.
  bool may_have_nulls() const { return data_->may_have_nulls; }
  /// The rows that are not NULL. Bits past the batch's size mean nothing.
  const RowMask& valid() const { return data_->valid; }
  bool is_null(size_t row) const { return !data_->valid.test(row); }

  /// One element for each row, or a single one if constant.
  template <class T>
  const T* values() const {
    return reinterpret_cast<const T*>(data_->values.get());
  }
  template <class T>
  ColumnView<T> view() const {
    return {values<T>(), is_constant()};
  }
  Value value(size_t row) const;

  /// The given rows, in the given order. Strings are shared, not copied.
  Column gather(std::span<const RowIndex> rows) const;
  /// The rows below `size` of a Bool column that are TRUE.
  RowMask true_rows(size_t size) const;

 private:
  friend class ColumnBuilder;

  struct Data {
    Physical physical = Physical::Bool;
    bool constant = false;
    bool may_have_nulls = false;
    RowMask valid = RowMask::all();
    std::unique_ptr<std::byte[]> values;
    std::vector<Keepalive> strings;
  };

  std::shared_ptr<const Data> data_;
};

/// Makes a flat column. Every row starts as a non-NULL zero.
class ColumnBuilder {
 public:
  /// `capacity` is at most kBatchRows.
  ColumnBuilder(Physical physical, size_t capacity);

  Physical physical() const { return data_->physical; }

  /// For loops that write directly. They must keep doubles canonical and NULL slots zero.
  template <class T>
  T* values() {
    return reinterpret_cast<T*>(values_);
  }

  /// Leaves validity alone. A long StringRef must point into `allocate`d or `borrow`ed bytes.
  template <class T>
  void set(size_t row, T value) {
    if constexpr (std::is_same_v<T, double>) value = canonical(value);
    values<T>()[row] = value;
  }
  /// Stores a copy of `text`.
  void set_string(size_t row, std::string_view text) {
    if (text.size() > StringRef::kInlineSize) {
      char* copy = allocate(text.size());
      std::memcpy(copy, text.data(), text.size());
      text = {copy, text.size()};
    }
    set(row, StringRef(text));
  }
  /// Stores a value or a NULL, whatever the row held before.
  void set_value(size_t row, const Value& value);
  /// Makes the row NULL, and zeroes its slot.
  void set_null(size_t row);
  void set_not_null(size_t row) { data_->valid.set(row); }
  /// Makes every row outside `rows` NULL. Their slots must be zero.
  void set_valid(const RowMask& rows) { data_->valid = rows; }

  /// Bytes that live as long as the column.
  char* allocate(size_t size) {
    if (size > spare_size_) add_string_block(size);
    char* bytes = spare_;
    spare_ += size;
    spare_size_ -= size;
    return bytes;
  }
  /// Lets strings point into the bytes of `owner`, or to wherever those of `column` point.
  void borrow(Keepalive owner) { data_->strings.push_back(std::move(owner)); }
  void borrow(const Column& column);

  /// The column of the first `size` rows. The builder is spent.
  Column finish(size_t size);

 private:
  friend class Column;

  void add_string_block(size_t at_least);

  std::shared_ptr<Column::Data> data_;
  std::byte* values_;
  char* spare_ = nullptr;
  size_t spare_size_ = 0;
  size_t next_block_size_ = 256;
};

}  // namespace frun
