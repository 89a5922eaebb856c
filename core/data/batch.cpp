#include "core/data/batch.hpp"

#include <algorithm>
#include <array>

namespace frun {

const Column& Batch::unit_weights() {
  // One for each thread, so that workers do not contend for its reference count.
  thread_local const Column one = Column::constant(Physical::Int64, int64_t{1});
  return one;
}

Batch Batch::gather(std::span<const RowIndex> rows) const {
  Batch result{rows.size(), {}, weights.gather(rows)};
  result.columns.reserve(columns.size());
  for (const Column& column : columns) result.columns.push_back(column.gather(rows));
  return result;
}

Batch Batch::select(const RowMask& rows) const {
  if (rows.count() == size) return *this;
  std::array<RowIndex, kBatchRows> indexes;
  size_t count = 0;
  rows.for_each([&](size_t row) { indexes[count++] = static_cast<RowIndex>(row); });
  return gather({indexes.data(), count});
}

Batch Batch::without_zero_weights() const {
  const ColumnView<int64_t> weight = weights.view<int64_t>();
  return select(RowMask::where(size, [weight](size_t row) { return weight[row] != 0; }));
}

Batch Batch::negated() const {
  const ColumnView<int64_t> weight = weights.view<int64_t>();
  ColumnBuilder opposite(Physical::Int64, size);
  for (size_t row = 0; row < size; ++row) opposite.set(row, -weight[row]);
  return {size, columns, opposite.finish(size)};
}

Batch Batch::project(std::span<const size_t> indexes) const {
  Batch result{size, {}, weights};
  result.columns.reserve(indexes.size());
  for (const size_t index : indexes) result.columns.push_back(columns[index]);
  return result;
}

std::vector<Batch> make_batches(const Schema& schema, std::span<const WeightedRow> rows) {
  std::vector<Batch> batches;
  while (!rows.empty()) {
    Batch& batch = batches.emplace_back();
    batch.size = std::min(rows.size(), kBatchRows);
    for (size_t column = 0; column < schema.size(); ++column) {
      ColumnBuilder builder(schema[column].type.physical(), batch.size);
      for (size_t row = 0; row < batch.size; ++row)
        builder.set_value(row, rows[row].values[column]);
      batch.columns.push_back(builder.finish(batch.size));
    }
    ColumnBuilder weights(Physical::Int64, batch.size);
    for (size_t row = 0; row < batch.size; ++row) weights.set(row, rows[row].weight);
    batch.weights = weights.finish(batch.size);
    rows = rows.subspan(batch.size);
  }
  return batches;
}

WeightedRow row_at(const Batch& batch, size_t row) {
  WeightedRow result{{}, batch.weights.view<int64_t>()[row]};
  for (const Column& column : batch.columns) result.values.push_back(column.value(row));
  return result;
}

Batch single_row(const std::vector<Value>& values) {
  Batch row{.size = 1};
  for (const Value& value : values) {
    // Value has NULL, and then the physical types in their order.
    row.columns.push_back(Column::constant(static_cast<Physical>(value.index() - 1), value));
  }
  return row;
}

}  // namespace frun
