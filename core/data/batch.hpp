#pragma once

#include <span>
#include <vector>

#include "core/data/column.hpp"

namespace frun {

/// Part of a change: up to kBatchRows rows, each with a weight (positive inserts, negative
/// deletes). Equal rows may repeat, and their weights add up.
///
/// A batch is valid until the next step starts, because its strings may point into state.
struct Batch {
  size_t size = 0;
  std::vector<Column> columns;
  /// Int64, never NULL.
  Column weights = unit_weights();

  /// The constant weight 1.
  static const Column& unit_weights();

  Batch gather(std::span<const RowIndex> rows) const;
  /// Only `rows`, which are all below `size`.
  Batch select(const RowMask& rows) const;
  /// Only the rows whose weight is not zero.
  Batch without_zero_weights() const;
  /// With every weight negated.
  Batch negated() const;
  /// Only the given columns, in the given order.
  Batch project(std::span<const size_t> indexes) const;
};

/// How many batches it takes to hold `rows`.
inline size_t batch_count(size_t rows) { return (rows + kBatchRows - 1) / kBatchRows; }

/// The part of `rows` that goes into batch number `index`.
template <class T>
std::span<T> batch_slice(std::span<T> rows, size_t index) {
  rows = rows.subspan(index * kBatchRows);
  return rows.size() > kBatchRows ? rows.first(kBatchRows) : rows;
}

/// A boxed row, for constants, tests and messages.
struct WeightedRow {
  std::vector<Value> values;
  int64_t weight = 1;
};

std::vector<Batch> make_batches(const Schema& schema, std::span<const WeightedRow> rows);
/// None of `values` is NULL.
Batch single_row(const std::vector<Value>& values);
WeightedRow row_at(const Batch& batch, size_t row);

}  // namespace frun
