#include "core/operators/keyed_table.hpp"

#include "core/data/column_list.hpp"
#include "core/operators/time/late_filter.hpp"

namespace frun {
namespace {

/// Lies in the spare bits of the encoded values, which are an entry's payload.
struct KeyedRow {
  static constexpr uint32_t kBits = 2;

  bool present : 1;
  bool touched : 1;

  bool has_row() const { return present; }
};

bool is_updated(std::string_view updated_columns, size_t column) {
  return (static_cast<uint8_t>(updated_columns[column / 8]) >> (column % 8) & 1) != 0;
}

}  // namespace

KeyedTable::KeyedTable(Shape shape, Expiry expiry, size_t partitions)
    : shape_(std::move(shape)),
      expiry_(std::move(expiry)),
      values_(other_columns(shape_.schema.size(), shape_.keys)),
      output_columns_(shape_.schema.size()),
      key_layout_(project_schema(shape_.schema, shape_.keys)),
      value_layout_(project_schema(shape_.schema, values_),
                    {.spare_bits = KeyedRow::kBits, .opaque = true}),
      exchange_(partitions) {
  for (size_t i = 0; i < shape_.keys.size(); ++i) output_columns_[shape_.keys[i]] = i;
  for (size_t i = 0; i < values_.size(); ++i) output_columns_[values_[i]] = shape_.keys.size() + i;
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.emplace_back(key_layout_,
                             RowTable::Options{value_layout_.size(), alignof(KeyedRow)});
  }
}

void KeyedTable::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch, shape_.keys, task);
}

Operator::Work KeyedTable::plan_round(size_t /*round*/) {
  expiry_.plan();
  return exchange_.work();
}

void KeyedTable::run(size_t /*round*/, size_t partition, const Task& task) {
  RowTable& rows = partitions_[partition];
  rows.heap().reclaim(task.step);
  const size_t changes = exchange_.waiting_rows(partition);
  std::vector<TouchedEntries> touched;
  Lookup lookup;
  for (const auto& [piece, batch] : exchange_.take(partition)) {
    rows.find_or_insert(batch.project(shape_.keys).columns, batch.size, lookup);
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
  expiry_.sweep_keys(partition, changes, rows, shape_.keys,
                     [&](RowId id) { value_layout_.release_strings(rows.entry(id), rows.heap()); });
}

void KeyedTable::apply(const Batch& batch, size_t piece, const Lookup& lookup, StateHeap& heap,
                       const Task& task) const {
  const Column& records = batch.columns[output_columns_.size()];
  const Column& updates = batch.columns[output_columns_.size() + 1];
  const auto reject = [&](size_t row, std::string reason, bool late = false) {
    Reject record = task.records.locate(piece, records.view<int64_t>()[row]);
    record.reason = std::move(reason);
    if (late) record.late_for = shape_.name;
    task.log.add_reject(task.order, std::move(record));
  };

  const size_t size = value_layout_.size();
  std::byte* encoded = scratch_rows(value_layout_, batch.size);
  value_layout_.encode(batch.project(values_).columns, batch.size, encoded);
  const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
  const bool ignores_conflicts = task.records.ignores_conflicts(piece);
  for (size_t row = 0; row < batch.size; ++row) {
    const bool present = lookup.payload<KeyedRow>(row).present;
    std::byte* stored = lookup.entries[row];
    if (ignores_conflicts && present && weights[row] > 0) continue;
    if (present && !shape_.lateness.empty()) {
      if (std::string reason = why_too_late(stored, batch, row); !reason.empty()) {
        reject(row, std::move(reason), true);
        continue;
      }
    }
    if (!updates.is_null(row)) {
      if (!present) reject(row, "no row has the key of this update");
      for (size_t field = 0; present && field < values_.size(); ++field) {
        if (!is_updated(updates.view<StringRef>()[row].view(), values_[field])) continue;
        value_layout_.assign_field(field, encoded + row * size, stored, heap);
      }
    } else if (present && shape_.append_only) {
      reject(row, "the table is append-only, and has a row with this key already");
    } else {
      if (present) value_layout_.release_strings(stored, heap);
      if (weights[row] > 0) {
        std::memcpy(stored, encoded + row * size, size);
        value_layout_.keep_strings(stored, heap);
      }
      lookup.payload<KeyedRow>(row).present = weights[row] > 0;
      lookup.payload<KeyedRow>(row).touched = true;
    }
  }
}

std::string KeyedTable::why_too_late(const std::byte* stored, const Batch& batch,
                                     size_t row) const {
  const std::span<const Column> thresholds = std::span(batch.columns).last(shape_.lateness.size());
  for (size_t i = 0; i < thresholds.size(); ++i) {
    const Lateness& lateness = shape_.lateness[i];
    const Tick time = value_layout_.tick(position_of(lateness.column, values_), stored);
    const Tick threshold = thresholds[i].view<Tick>()[row];
    if (time >= threshold) continue;
    return "it is too late to change the row that has this key: " +
           late_reason(shape_.schema[lateness.column], lateness, time, threshold);
  }
  return {};
}

RowVersions KeyedTable::versions(const TouchedEntries& touched) const {
  RowVersions versions{touched.with_row<KeyedRow>()};
  if (versions.present.any()) {
    versions.values = value_layout_.decode(touched.entries, 0);
  }
  return versions;
}

Batch KeyedTable::read(const RowTable& table, Entries entries,
                       std::span<const size_t> columns) const {
  const size_t keys = shape_.keys.size();
  Batch rows{entries.size()};
  for (const size_t column : columns) {
    const size_t place = output_columns_[column];
    rows.columns.push_back(place < keys ? table.key_column(place, entries)
                                        : value_layout_.decode(place - keys, entries, 0));
  }
  return rows;
}

void KeyedTable::scan(std::span<const size_t> columns, Visit visit) const {
  bool wants_more = true;
  for (const RowTable& table : partitions_) {
    table.for_each_batch(
        [&](Entries entries) { wants_more = wants_more && visit(read(table, entries, columns)); });
    if (!wants_more) return;
  }
}

void KeyedTable::find(const Batch& keys, std::span<const size_t> columns, Visit visit) const {
  Lookup found;
  for (const RowTable& table : partitions_) {
    table.find(keys.columns, keys.size, found);
    const auto first = found.entries.begin();
    const auto last = std::remove(first, first + keys.size, nullptr);
    if (last != first && !visit(read(table, {first, last}, columns))) return;
  }
}

void KeyedTable::save(StateWriter write) const {
  scan(first_columns(shape_.schema.size()), [&](const Batch& rows) {
    write(0, rows);
    return true;
  });
}

void KeyedTable::restore(size_t /*part*/, size_t partition, const Batch& rows) {
  RowTable& table = partitions_[partition];
  Lookup lookup;
  table.find_or_insert(rows.project(shape_.keys).columns, rows.size, lookup);
  const size_t size = value_layout_.size();
  std::byte* encoded = scratch_rows(value_layout_, rows.size);
  value_layout_.encode(rows.project(values_).columns, rows.size, encoded);
  for (size_t row = 0; row < rows.size; ++row) {
    std::byte* stored = lookup.entries[row];
    std::memcpy(stored, encoded + row * size, size);
    value_layout_.keep_strings(stored, table.heap());
    lookup.payload<KeyedRow>(row).present = true;
  }
}

}  // namespace frun
