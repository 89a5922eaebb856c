#include "core/operators/consolidate.hpp"

#include "core/data/column_list.hpp"
#include "core/operators/key_guard.hpp"
#include "core/state/row_table.hpp"

namespace frun {

Consolidate::Consolidate(const Schema& schema, ChangeOrder order, size_t partitions)
    : columns_(first_columns(schema.size())),
      order_(std::move(order)),
      key_schema_(project_schema(schema, order_.key)),
      layout_(schema),
      key_layout_(key_schema_),
      exchange_(partitions),
      partitions_(partitions) {}

void Consolidate::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch, order_.pairs_of ? order_.key : columns_, task);
}

Operator::Work Consolidate::plan_round(size_t round) {
  if (round == 0) {
    merged_.clear();
    std::ranges::fill(partitions_, Merged());
    return exchange_.work();
  }
  size_t rows = 0;
  for (const Merged& changes : partitions_) {
    for (const Batch& batch : changes.deletes) rows += batch.size;
    for (const Batch& batch : changes.inserts) rows += batch.size;
  }
  if (rows == 0) return {};
  sorting_ = order_.sorts_all || rows <= kMaxSortedChanges;
  if (order_.pairs_of && !sorting_) return {partitions_.size(), rows};
  for (const auto sign : {&Merged::deletes, &Merged::inserts}) {
    for (Merged& changes : partitions_) {
      std::ranges::move(changes.*sign, std::back_inserter(merged_));
    }
  }
  return {sorting_ ? 1 : merged_.size(), rows};
}

void Consolidate::run(size_t round, size_t index, const Task& task) {
  if (round == 0) {
    merge_equal_rows(index);
    if (order_.pairs_of) pair_changes(partitions_[index]);
  } else if (sorting_) {
    emit_sorted(task);
  } else if (order_.pairs_of) {
    Merged& changes = partitions_[index];
    std::ranges::move(changes.inserts, std::back_inserter(changes.deletes));
    emit_rows(changes.deletes, changes.paired, task);
  } else {
    emit(std::exchange(merged_[index], {}), task);
  }
}

void Consolidate::merge_equal_rows(size_t partition) {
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
    if (deleted.any()) partitions_[partition].deletes.push_back(batch.select(deleted));
    if (added.any()) partitions_[partition].inserts.push_back(batch.select(added));
  }
}

void Consolidate::pair_changes(Merged& changes) const {
  struct Update {
    std::optional<RowRef> before;
    RowRef after;
  };
  size_t inserts = 0;
  for (const Batch& batch : changes.inserts) inserts += batch.size;
  RowTable keys(key_layout_, {.expected_rows = inserts, .borrow_strings = true});
  // Ids count up from 1.
  std::vector<Update> updates;
  updates.reserve(inserts);
  Lookup lookup;
  for (auto number = static_cast<uint32_t>(changes.deletes.size());
       const Batch& batch : changes.inserts) {
    keys.find_or_insert(batch.project(order_.key).columns, batch.size, lookup);
    const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
    for (size_t row = 0; row < batch.size; ++row) {
      if (!lookup.inserted.test(row) || weights[row] > 1) {
        refuse_repeated_key(*order_.pairs_of, batch.project(order_.key), row, key_schema_);
      }
      updates.push_back({.after = {number, static_cast<RowIndex>(row)}});
    }
    ++number;
  }
  for (uint32_t number = 0; number < changes.deletes.size(); ++number) {
    const Batch& batch = changes.deletes[number];
    keys.find(batch.project(order_.key).columns, batch.size, lookup);
    for (size_t row = 0; row < batch.size; ++row) {
      const RowRef deleted{number, static_cast<RowIndex>(row)};
      if (const RowId id = lookup.ids[row]; id != kNoRow && !updates[id - 1].before) {
        updates[id - 1].before = deleted;
      } else {
        changes.paired.push_back(deleted);
      }
    }
  }
  for (const Update& update : updates) {
    if (update.before) changes.paired.push_back(*update.before);
    changes.paired.push_back(update.after);
  }
}

void Consolidate::emit_sorted(const Task& task) {
  // Each batch has one sign, which becomes a column to sort by.
  for (Batch& batch : merged_) {
    batch.columns.push_back(Column::constant(Physical::Bool, batch.weights.view<int64_t>()[0] > 0));
  }
  std::vector<ColumnOrder> order;
  for (const size_t column : order_.key) order.push_back({column});
  order.push_back({columns_.size()});
  emit_rows(merged_, sort_rows(merged_, std::move(order)), task);
}

void Consolidate::emit_rows(std::span<const Batch> batches, std::span<const RowRef> rows,
                            const Task& task) const {
  const auto is_delete = [&](RowRef row) {
    return batches[row.batch].weights.view<int64_t>()[row.row] < 0;
  };
  while (!rows.empty()) {
    size_t size = std::min(rows.size(), kBatchRows);
    if (order_.pairs_of && size < rows.size() && is_delete(rows[size - 1])) --size;
    emit(gather_rows(batches, rows.first(size)).project(columns_), task);
    rows = rows.subspan(size);
  }
}

}  // namespace frun
