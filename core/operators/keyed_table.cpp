#include "core/operators/keyed_table.hpp"

#include "core/data/column_list.hpp"

namespace frun {
namespace {

/// The encoded values follow it.
struct alignas(8) KeyedRow {
  bool present;
  bool touched;

  bool has_row() const { return present; }
};

bool is_updated(std::string_view updated_columns, size_t column) {
  return (static_cast<uint8_t>(updated_columns[column / 8]) >> (column % 8) & 1) != 0;
}

}  // namespace

KeyedTable::KeyedTable(const Schema& schema, std::vector<size_t> keys, bool append_only,
                       size_t partitions)
    : keys_(std::move(keys)),
      values_(other_columns(schema.size(), keys_)),
      output_columns_(schema.size()),
      append_only_(append_only),
      key_layout_(project_schema(schema, keys_)),
      value_layout_(project_schema(schema, values_)),
      exchange_(partitions) {
  for (size_t i = 0; i < keys_.size(); ++i) output_columns_[keys_[i]] = i;
  for (size_t i = 0; i < values_.size(); ++i) output_columns_[values_[i]] = keys_.size() + i;
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.emplace_back(key_layout_,
                             RowTable::Options{sizeof(KeyedRow) + value_layout_.size()});
  }
}

void KeyedTable::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch, keys_, task);
}

void KeyedTable::run(size_t /*round*/, size_t partition, const Task& task) {
  RowTable& rows = partitions_[partition];
  rows.heap().reclaim(task.step);
  std::vector<TouchedEntries> touched;
  Lookup lookup;
  for (const auto& [piece, batch] : exchange_.take(partition)) {
    rows.find_or_insert(batch.project(keys_).columns, batch.size, lookup);
    TouchedEntries& entries = touched.emplace_back(TouchedEntries::claim<KeyedRow>(lookup));
    entries.before = versions(entries);
    apply(batch, piece, lookup, rows.heap(), task);
  }
  for (const TouchedEntries& entries : touched) {
    for (const Batch& change :
         changes_between(entries.before, versions(entries), entries.ids.size(),
                         [&] { return rows.key_columns(entries.entries); })) {
      if (change.size != 0) emit(change.project(output_columns_), task);
    }
    entries.release<KeyedRow>(rows, [](size_t) {});
  }
}

void KeyedTable::apply(const Batch& batch, size_t piece, const Lookup& lookup, StateHeap& heap,
                       const Task& task) const {
  const Column& records = batch.columns[output_columns_.size()];
  const Column& updates = batch.columns[output_columns_.size() + 1];
  const auto reject = [&](size_t row, const char* reason) {
    Reject record = task.records.locate(piece, records.view<int64_t>()[row]);
    record.reason = reason;
    task.log.add_reject(task.order, std::move(record));
  };

  const size_t size = value_layout_.size();
  std::byte* encoded = scratch_rows(value_layout_, batch.size);
  value_layout_.encode(batch.project(values_).columns, batch.size, encoded);
  const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
  for (size_t row = 0; row < batch.size; ++row) {
    bool& present = lookup.payload<KeyedRow>(row).present;
    std::byte* stored = lookup.entries[row] + sizeof(KeyedRow);
    if (!updates.is_null(row)) {
      if (!present) reject(row, "no row has the key of this update");
      for (size_t field = 0; present && field < values_.size(); ++field) {
        if (!is_updated(updates.view<StringRef>()[row].view(), values_[field])) continue;
        value_layout_.assign_field(field, encoded + row * size, stored, heap);
      }
    } else if (present && append_only_) {
      reject(row, "the table is append-only, and has a row with this key already");
    } else {
      if (present) value_layout_.release_strings(stored, heap);
      present = weights[row] > 0;
      if (!present) continue;
      std::memcpy(stored, encoded + row * size, size);
      value_layout_.keep_strings(stored, heap);
    }
  }
}

RowVersions KeyedTable::versions(const TouchedEntries& touched) const {
  RowVersions versions{touched.with_row<KeyedRow>()};
  if (versions.present.any()) {
    versions.values = value_layout_.decode(touched.entries, sizeof(KeyedRow));
  }
  return versions;
}

}  // namespace frun
