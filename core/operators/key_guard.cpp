#include "core/operators/key_guard.hpp"

#include <fmt/core.h>

#include "core/data/column_list.hpp"

namespace frun {

KeyGuard::KeyGuard(std::string view, const Schema& schema, std::vector<size_t> key,
                   size_t partitions)
    : view_(std::move(view)),
      key_(std::move(key)),
      key_schema_(project_schema(schema, key_)),
      key_places_(first_columns(key_.size())),
      layout_(key_schema_),
      exchange_(partitions) {
  while (counts_.size() < partitions) {
    counts_.emplace_back(layout_, RowTable::Options{sizeof(int64_t)});
  }
}

void KeyGuard::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch.project(key_), key_places_, task);
}

void KeyGuard::run(size_t /*round*/, size_t partition, const Task& task) {
  RowTable& counts = counts_[partition];
  counts.heap().reclaim(task.step);
  const Exchange::Parcels parcels = exchange_.take(partition);
  for (const auto& [order, keys] : parcels) add_weights(counts, keys);
  // Only now, since a key's new row may come before its old one goes.
  Lookup lookup;
  for (const auto& [order, keys] : parcels) {
    counts.find(keys.columns, keys.size, lookup);
    for (size_t row = 0; row < keys.size; ++row) {
      if (lookup.ids[row] == kNoRow) continue;
      const int64_t count = lookup.payload<int64_t>(row);
      if (count > 1) refuse_repeated_key(view_, keys, row, key_schema_);
      if (count < 0) counts.erase(lookup.ids[row]);
    }
  }
}

void KeyGuard::save(StateWriter write) const {
  for (const RowTable& table : counts_) {
    table.for_each_batch([&](Entries keys) { write(0, weighted_keys(table, keys)); });
  }
}

void KeyGuard::restore(size_t /*part*/, size_t partition, const Batch& keys) {
  add_weights(counts_[partition], keys);
}

void refuse_repeated_key(std::string_view view, const Batch& keys, size_t row,
                         const Schema& key_schema) {
  throw RunError(fmt::format(
      "view \"{}\" has two rows with the key {}, and its output holds one row for each key\n"
      "  hint: make the output's index unique, with more columns or a GROUP BY in the view",
      view, describe_row(keys, row, key_schema)));
}

}  // namespace frun
