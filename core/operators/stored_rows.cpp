#include "core/operators/stored_rows.hpp"

#include "core/data/column_list.hpp"

namespace frun {

StoredRows::StoredRows(const Schema& schema, size_t partitions)
    : columns_(first_columns(schema.size())), layout_(schema), exchange_(partitions) {
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.emplace_back(layout_, RowTable::Options{sizeof(int64_t)});
  }
}

void StoredRows::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch, columns_, task);
}

void StoredRows::run(size_t /*round*/, size_t partition, const Task& task) {
  RowTable& counts = partitions_[partition];
  counts.heap().reclaim(task.step);
  for (const auto& [order, batch] : exchange_.take(partition)) add_weights(counts, batch);
}

void StoredRows::save(StateWriter write) const {
  for (const RowTable& counts : partitions_) {
    counts.for_each_batch([&](Entries entries) { write(0, weighted_keys(counts, entries)); });
  }
}

}  // namespace frun
