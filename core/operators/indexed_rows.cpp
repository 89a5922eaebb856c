#include "core/operators/indexed_rows.hpp"

#include "core/data/column_list.hpp"

namespace frun {

/// Gathers the rows of some keys of one partition into batches.
class IndexedRows::Reader {
 public:
  Reader(const IndexedRows& owner, const Partition& partition, std::span<const size_t> columns,
         Visit visit)
      : owner_(owner), partition_(partition), columns_(columns), visit_(visit) {}

  /// Null stands for a key that is not there.
  void read(Entries keys) {
    const RowChains& chains = partition_.rows;
    for (std::byte* key : keys) {
      RowId id = key != nullptr ? chains.head(key) : kNoRow;
      for (; id != kNoRow && wants_more_; id = RowChains::next(chains.entry(id))) {
        // A count is negative only under 'check_deletes' = 'false'.
        if (chains.weight(chains.entry(id)) < 0) continue;
        keys_.push_back(key);
        rows_.push_back(chains.entry(id));
        if (rows_.size() == kBatchRows) flush();
      }
    }
  }

  /// Returns whether the visitor wants more.
  bool flush() {
    if (rows_.empty()) return wants_more_;
    Batch batch{rows_.size(), {}, partition_.rows.weights(rows_)};
    for (const size_t column : columns_) {
      batch.columns.push_back(
          std::ranges::count(owner_.key_, column) != 0
              ? partition_.keys.key_column(position_of(column, owner_.key_), keys_)
              : partition_.rows.column(position_of(column, owner_.values_), rows_));
    }
    keys_.clear();
    rows_.clear();
    return wants_more_ = visit_(batch);
  }

 private:
  const IndexedRows& owner_;
  const Partition& partition_;
  std::span<const size_t> columns_;
  Visit visit_;
  std::vector<std::byte*> keys_;
  std::vector<std::byte*> rows_;
  bool wants_more_ = true;
};

IndexedRows::IndexedRows(const Schema& schema, std::vector<size_t> key, bool append_only,
                         size_t partitions)
    : columns_(first_columns(schema.size())),
      key_(std::move(key)),
      values_(other_columns(schema.size(), key_)),
      key_layout_(project_schema(schema, key_)),
      shape_(project_schema(schema, values_), append_only, false),
      exchange_(partitions) {
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.push_back(
        {RowTable(key_layout_, {sizeof(RowId), alignof(RowId)}), RowChains(shape_, 0)});
  }
}

void IndexedRows::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch, columns_, task);
}

void IndexedRows::run(size_t /*round*/, size_t partition, const Task& task) {
  Partition& stored = partitions_[partition];
  stored.keys.heap().reclaim(task.step);
  stored.rows.reclaim(task.step);
  for (const auto& [order, batch] : exchange_.take(partition)) add(stored, batch);
}

void IndexedRows::add(Partition& partition, const Batch& rows) const {
  Lookup keys;
  partition.keys.find_or_insert(rows.project(key_).columns, rows.size, keys);
  partition.rows.apply(rows.project(values_), keys, nullptr);
  if (!shape_.append_only) partition.keys.erase_zeroed<RowId>(keys);
}

void IndexedRows::save(StateWriter write) const {
  std::vector<size_t> listed = key_;
  listed.insert(listed.end(), values_.begin(), values_.end());
  std::vector<size_t> places;
  for (const size_t column : columns_) places.push_back(position_of(column, listed));
  for (const Partition& partition : partitions_) {
    partition.rows.list(partition.keys, [&](const Batch& rows) { write(0, rows.project(places)); });
  }
}

void IndexedRows::scan(std::span<const size_t> columns, Visit visit) const {
  for (const Partition& partition : partitions_) {
    Reader reader(*this, partition, columns, visit);
    partition.keys.for_each_batch([&](Entries keys) { reader.read(keys); });
    if (!reader.flush()) return;
  }
}

void IndexedRows::find(const Batch& keys, std::span<const size_t> columns, Visit visit) const {
  Lookup found;
  for (const Partition& partition : partitions_) {
    partition.keys.find(keys.columns, keys.size, found);
    Reader reader(*this, partition, columns, visit);
    reader.read(found.all());
    if (!reader.flush()) return;
  }
}

}  // namespace frun
