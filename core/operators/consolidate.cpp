#include "core/operators/consolidate.hpp"

#include "core/data/column_list.hpp"
#include "core/data/row_order.hpp"
#include "core/state/row_table.hpp"

namespace frun {

Consolidate::Consolidate(const Schema& schema, std::vector<size_t> key, size_t partitions)
    : columns_(first_columns(schema.size())),
      key_(std::move(key)),
      layout_(schema),
      exchange_(partitions) {}

void Consolidate::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch, columns_, task);
}

Operator::Work Consolidate::plan_round(size_t round) {
  if (round == 0) return exchange_.work();
  merged_.clear();
  size_t rows = 0;
  for (Mailbox<Batch>* changes : {&deletes_, &inserts_}) {
    for (auto& [order, batch] : changes->take())
      rows += merged_.emplace_back(std::move(batch)).size;
  }
  sorting_ = rows != 0 && rows <= kMaxSortedChanges;
  return {sorting_ ? 1 : merged_.size(), rows};
}

void Consolidate::run(size_t round, size_t index, const Task& task) {
  if (round == 0) {
    merge_equal_rows(index, task);
  } else if (sorting_) {
    emit_sorted(task);
  } else {
    emit(std::exchange(merged_[index], {}), task);
  }
}

void Consolidate::merge_equal_rows(size_t partition, const Task& task) {
  const size_t rows = exchange_.waiting_rows(partition);
  if (rows == 0) return;
  Exchange::Parcels parcels = exchange_.take(partition);
  RowTable distinct(layout_, {.expected_rows = rows, .borrow_strings = true});
  // Ids count up, so the totals are in the order of each row's first appearance.
  std::vector<int64_t> totals(rows + 1);
  std::vector<RowMask> first_appearances;
  Lookup lookup;
  for (const auto& [order, batch] : parcels) {
    distinct.find_or_insert(batch.columns, batch.size, lookup);
    const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
    for (size_t row = 0; row < batch.size; ++row) totals[lookup.ids[row]] += weights[row];
    first_appearances.push_back(lookup.inserted);
  }

  RowId id = kNoRow;
  for (size_t i = 0; i < parcels.size(); ++i) {
    Batch& batch = parcels[i].item;
    ColumnBuilder builder(Physical::Int64, batch.size);
    auto* weights = builder.values<int64_t>();
    first_appearances[i].for_each([&](size_t row) { weights[row] = totals[++id]; });
    batch.weights = builder.finish(batch.size);
    const RowMask deleted =
        RowMask::where(batch.size, [=](size_t row) { return weights[row] < 0; });
    const RowMask added = RowMask::where(batch.size, [=](size_t row) { return weights[row] > 0; });
    if (deleted.any()) deletes_.post(task.order, batch.select(deleted));
    if (added.any()) inserts_.post(task.order, batch.select(added));
  }
}

void Consolidate::emit_sorted(const Task& task) {
  // Each batch has one sign, which becomes a column to sort by.
  for (Batch& batch : merged_) {
    batch.columns.push_back(Column::constant(Physical::Bool, batch.weights.view<int64_t>()[0] > 0));
  }
  std::vector<ColumnOrder> order;
  for (const size_t column : key_) order.push_back({column});
  order.push_back({columns_.size()});
  const std::vector<RowRef> rows = sort_rows(merged_, std::move(order));
  for (size_t index = 0; index < batch_count(rows.size()); ++index) {
    emit(gather_rows(merged_, batch_slice(std::span(rows), index)).project(columns_), task);
  }
}

}  // namespace frun
