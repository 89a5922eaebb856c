#include "core/operators/delete_guard.hpp"

#include "core/data/column_list.hpp"

namespace frun {
namespace {

enum GuardColumn : uint8_t { kFingerprint, kTime, kRecord, kWeightAddress };

/// The saved rows of the first two start with the fingerprint and any time. Those of waiting
/// deletes go on with the connector, the position and the record.
enum GuardPart : uint8_t { kCounts, kWaitingDeletes, kStoodDown };

Schema fingerprint_schema(const Schema& row, const Expiry& expiry) {
  Schema schema{{.type = decimal_type(kMaxDecimalPrecision, 0), .nullable = false}};
  if (expiry) schema.push_back(row[expiry.column()]);
  return schema;
}

}  // namespace

DeleteGuard::DeleteGuard(const Schema& schema, Expiry expiry, size_t partitions)
    : columns_(first_columns(schema.size())),
      row_layout_(schema, {.whole_words = true}),
      expiry_(std::move(expiry)),
      fingerprint_layout_(fingerprint_schema(schema, expiry_)),
      exchange_(partitions) {
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.push_back({RowTable(fingerprint_layout_, {.payload_size = 1, .alignment = 1})});
  }
}

void DeleteGuard::stand_down() {
  const auto has_waiting = [](const Partition& partition) { return !partition.waiting.empty(); };
  if (std::ranges::none_of(partitions_, has_waiting)) partitions_.clear();
}

void DeleteGuard::push(size_t /*port*/, const Batch& batch, const Task& task) {
  if (partitions_.empty()) return emit(batch.project(columns_), task);

  std::byte* rows = scratch_rows(row_layout_, batch.size);
  row_layout_.encode(batch.columns, batch.size, rows);
  HeldBatch held{batch.project(columns_), ColumnBuilder(Physical::Int64, batch.size)};
  ColumnBuilder fingerprints(Physical::Int128, batch.size);
  ColumnBuilder addresses(Physical::Int64, batch.size);
  for (size_t row = 0; row < batch.size; ++row) {
    fingerprints.set<int128>(row, row_layout_.fingerprint(rows + row * row_layout_.size()));
    addresses.set(row, reinterpret_cast<int64_t>(held.weights.values<int64_t>() + row));
  }
  const Batch entries{batch.size,
                      {fingerprints.finish(batch.size),
                       expiry_ ? batch.columns[expiry_.column()] : Batch::unit_weights(),
                       batch.columns.back(), addresses.finish(batch.size)},
                      batch.weights};
  exchange_.send(entries, std::array<size_t, 1>{kFingerprint}, task);
  held_.post(task.order, std::move(held));
}

Operator::Work DeleteGuard::plan_round(size_t round) {
  expiry_.plan();
  if (round == 0) {
    const bool rejects = closed_ || std::ranges::any_of(partitions_, [&](const Partition& owner) {
                           return owner.earliest_waiting < expiry_.bound();
                         });
    return exchange_.work() | Work{rejects ? partitions_.size() : 0};
  }
  emitting_ = held_.take();
  Work work{emitting_.size()};
  for (const auto& parcel : emitting_) work.rows += parcel.item.batch.size;
  return work;
}

void DeleteGuard::run(size_t round, size_t index, const Task& task) {
  if (round == 1) return emit_held(emitting_[index].item, task);
  Partition& partition = partitions_[index];
  const size_t rows = exchange_.waiting_rows(index);
  for (const auto& [piece, batch] : exchange_.take(index)) count(batch, piece, partition, task);
  WaitingDeletes in_vain = closed_ ? std::exchange(partition.waiting, {}) : take_overdue(partition);
  const std::array<size_t, 2> key_columns{columns_.size(), expiry_.column()};
  expiry_.sweep_keys(index, rows, partition.rows, key_columns,
                     [&](RowId id) { partition.counts.set(partition.rows.entry(id), 0); });
  reject_waiting(std::move(in_vain), task);
}

void DeleteGuard::count(const Batch& fingerprints, size_t piece, Partition& partition,
                        const Task& task) const {
  Lookup lookup;
  partition.rows.find_or_insert(fingerprints.columns, fingerprints.size, lookup);
  const ColumnView<int64_t> weights = fingerprints.weights.view<int64_t>();
  int64_t* const* corrected = fingerprints.columns[kWeightAddress].values<int64_t*>();
  for (size_t row = 0; row < lookup.size; ++row) {
    const int64_t count = partition.counts.get(lookup.entries[row]);
    const int64_t passed = std::max<int64_t>(count + weights[row], 0) - std::max<int64_t>(count, 0);
    const int64_t held_back = weights[row] - passed;
    *corrected[row] = passed;
    partition.counts.set(lookup.entries[row], count + weights[row]);
    if (held_back > 0) end_waiting(lookup.ids[row], held_back, partition);
    if (held_back >= 0) continue;

    Reject record = task.records.locate(piece, fingerprints.columns[kRecord].view<int64_t>()[row]);
    if (task.records.starts_midway(piece)) {
      record.reason = "the row to delete is not in the table, and the input began in mid-topic";
      task.log.add_reject(task.order, std::move(record));
      partition.counts.add(lookup.entries[row], -held_back);
    } else {
      begin_waiting(lookup.ids[row], std::move(record), -held_back, partition);
    }
  }
  partition.rows.erase_zeroed<std::byte>(lookup);
}

void DeleteGuard::begin_waiting(RowId id, Reject record, int64_t copies,
                                Partition& partition) const {
  record.piece.reset();  // It may outlast the step.
  partition.waiting[id].push_back({std::move(record), copies, partition.arrivals++});
  if (!expiry_) return;
  const Tick time = partition.rows.key_tick(kTime, partition.rows.entry(id));
  partition.earliest_waiting = std::min(partition.earliest_waiting, time);
}

DeleteGuard::WaitingDeletes DeleteGuard::take_overdue(Partition& partition) const {
  WaitingDeletes overdue;
  if (partition.earliest_waiting >= expiry_.bound()) return overdue;
  partition.earliest_waiting = kLastTick;
  for (auto next = partition.waiting.begin(); next != partition.waiting.end();) {
    const auto current = next++;
    const Tick time = partition.rows.key_tick(kTime, partition.rows.entry(current->first));
    if (time < expiry_.bound()) {
      partition.counts.set(partition.rows.entry(current->first), 0);
      partition.rows.erase(current->first);
      overdue.insert(partition.waiting.extract(current));
    } else {
      partition.earliest_waiting = std::min(partition.earliest_waiting, time);
    }
  }
  return overdue;
}

void DeleteGuard::end_waiting(RowId id, int64_t copies, Partition& partition) {
  std::vector<WaitingDelete>& deletes = partition.waiting.at(id);
  while (copies > 0) {
    const int64_t met = std::min(copies, deletes.back().copies);
    copies -= met;
    if ((deletes.back().copies -= met) == 0) deletes.pop_back();
  }
  if (deletes.empty()) partition.waiting.erase(id);
}

void DeleteGuard::reject_waiting(WaitingDeletes&& waiting, const Task& task) {
  std::vector<WaitingDelete> deletes;
  for (auto& [id, of_row] : waiting) {
    std::move(of_row.begin(), of_row.end(), std::back_inserter(deletes));
  }
  std::sort(deletes.begin(), deletes.end(),
            [](const WaitingDelete& a, const WaitingDelete& b) { return a.arrival < b.arrival; });
  for (WaitingDelete& unmet : deletes) {
    unmet.record.reason = "the row to delete was never inserted";
    task.log.add_reject(task.order, std::move(unmet.record));
  }
}

void DeleteGuard::emit_held(HeldBatch& held, const Task& task) const {
  Batch batch = std::move(held.batch);
  batch.weights = held.weights.finish(batch.size);
  emit(batch.without_zero_weights(), task);
}

void DeleteGuard::save(StateWriter write) const {
  if (partitions_.empty()) write(kStoodDown, {.size = 1});
  for (const Partition& partition : partitions_) {
    partition.rows.for_each_batch([&](Entries entries) {
      write(kCounts, {entries.size(), partition.rows.key_columns(entries),
                      partition.counts.column(entries)});
    });
  }
  for (const Partition& partition : partitions_) save_waiting(partition, write);
}

void DeleteGuard::save_waiting(const Partition& partition, StateWriter write) {
  using Waiter = std::pair<const WaitingDelete*, std::byte*>;
  std::vector<Waiter> all;
  for (const auto& [id, deletes] : partition.waiting) {
    for (const WaitingDelete& unmet : deletes) all.emplace_back(&unmet, partition.rows.entry(id));
  }
  std::ranges::sort(all, {}, [](const Waiter& waiter) { return waiter.first->arrival; });
  for (size_t index = 0; index < batch_count(all.size()); ++index) {
    std::vector<std::byte*> entries;
    std::vector<WeightedRow> records;
    for (const auto& [unmet, entry] : batch_slice(std::span(all), index)) {
      const Reject& record = unmet->record;
      entries.push_back(entry);
      records.push_back({{record.connector, record.position, record.record}, unmet->copies});
    }
    Batch rows = make_batches(Schema(3, {.type = {TypeId::Varchar}}), records)[0];
    const std::vector<Column> keys = partition.rows.key_columns(entries);
    rows.columns.insert(rows.columns.begin(), keys.begin(), keys.end());
    write(kWaitingDeletes, rows);
  }
}

std::vector<size_t> DeleteGuard::saved_keys(size_t part) const {
  return first_columns(part == kStoodDown ? 0 : 1);
}

void DeleteGuard::restore(size_t part, size_t partition, const Batch& rows) {
  if (part == kStoodDown) return stand_down();
  if (partitions_.empty()) return;
  Partition& owner = partitions_[partition];
  Lookup lookup;
  owner.rows.find_or_insert(rows.columns, rows.size, lookup);
  const ColumnView<int64_t> weights = rows.weights.view<int64_t>();
  for (size_t row = 0; row < rows.size; ++row) {
    if (part == kCounts) {
      owner.counts.set(lookup.entries[row], weights[row]);
      continue;
    }
    const auto text = [&](size_t field) {
      return std::get<std::string>(
          rows.columns[fingerprint_layout_.field_count() + field].value(row));
    };
    begin_waiting(lookup.ids[row], {.connector = text(0), .position = text(1), .record = text(2)},
                  weights[row], owner);
  }
}

}  // namespace frun
