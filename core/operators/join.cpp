#include "core/operators/join.hpp"

#include <map>

#include "core/data/column_list.hpp"
#include "core/data/prefetch.hpp"

namespace frun {
namespace {

/// Holds the keys of either input.
Schema join_key_schema(const Node& node) {
  Schema schema;
  for (const JoinKey& key : std::get<JoinNode>(node.op).keys) {
    const DataType& left = node.inputs[0]->schema[key.left].type;
    const DataType& right = node.inputs[1]->schema[key.right].type;
    const bool right_is_wider = stored_width(right) > stored_width(left);
    schema.push_back({.type = right_is_wider ? right : left, .nullable = key.nulls_match});
  }
  return schema;
}

}  // namespace

/// Pairs of a row of the batch being applied and a stored row of the other side.
struct Join::RowPairs {
  size_t size = 0;
  std::array<RowIndex, kBatchRows> probing;
  std::array<std::byte*, kBatchRows> stored;

  void add(size_t row, std::byte* entry) {
    probing[size] = static_cast<RowIndex>(row);
    stored[size++] = entry;
  }
  void keep(const RowMask& kept) {
    size = 0;
    kept.for_each([this](size_t i) { add(probing[i], stored[i]); });
  }
};

/// Matches one batch of one side against the stored rows of the other.
class Join::Probe {
 public:
  Probe(const Join& join, const RowChains& rows, size_t port, const Batch& batch, const Task& task)
      : join_(join), rows_(rows), port_(port), other_(1 - port), batch_(batch), task_(task) {
    if (join.sides_[port].preserved) std::fill_n(matches_.begin(), batch.size, 0);
  }

  /// Emits the change that the batch makes. `keys` has each row's key, or null.
  void run(const Lookup& keys) {
    walk_chains(keys);
    if (!join_.sides_[port_].preserved) return;
    const RowMask unmatched =
        RowMask::where(batch_.size, [this](size_t row) { return matches_[row] == 0; });
    join_.emit_padded(port_, batch_.select(unmatched), task_);
  }

  const int64_t* matches() const { return matches_.data(); }

 private:
  /// Advances all rows' chains in turn, one link each, so that their cache misses overlap.
  void walk_chains(const Lookup& keys) {
    RowPairs cursors;
    const auto advance = [&](size_t row, RowId id) {
      if (id == kNoRow) return;
      prefetch_line(rows_.entry(id));
      cursors.add(row, rows_.entry(id));
    };
    for (size_t row = 0; row < batch_.size; ++row) {
      if (keys.entries[row] != nullptr) advance(row, rows_.head(keys.entries[row]));
    }
    while (const size_t count = std::exchange(cursors.size, 0)) {
      for (size_t i = 0; i < count; ++i) {
        pairs_.add(cursors.probing[i], cursors.stored[i]);
        if (pairs_.size == kBatchRows) emit_pairs();
        advance(cursors.probing[i], RowChains::next(cursors.stored[i]));
      }
    }
    if (pairs_.size != 0) emit_pairs();
  }

  void emit_pairs() {
    if (!join_.conjuncts_.empty()) {
      const Batch candidates = gather(join_.condition_columns_);
      note_allocation(candidates.size * sizeof(StringRef));
      RowErrors errors;
      pairs_.keep(evaluate_filter(join_.conjuncts_, candidates, errors));
      task_.report(errors, candidates, join_.condition_schema_);
    }
    if (pairs_.size == 0) return;
    join_.emit(gather(join_.output_), task_);
    if (join_.sides_[port_].preserved) {
      for (size_t i = 0; i < pairs_.size; ++i) {
        matches_[pairs_.probing[i]] += rows_.weight(pairs_.stored[i]);
      }
    }
    if (join_.sides_[other_].preserved) repad_stored_rows();
    pairs_.size = 0;
  }

  /// Takes back the padding of stored rows that got their first match, and restores it for those
  /// that lost their last.
  void repad_stored_rows() {
    const ColumnView<int64_t> weights = batch_.weights.view<int64_t>();
    ColumnBuilder changes(Physical::Int64, pairs_.size);
    for (size_t i = 0, count = std::exchange(pairs_.size, 0); i < count; ++i) {
      std::byte* row = pairs_.stored[i];
      const int64_t before = rows_.annotation(row);
      const int64_t after = before + weights[pairs_.probing[i]];
      rows_.annotate(row, after);
      if ((before == 0) == (after == 0)) continue;
      changes.set(pairs_.size, before == 0 ? -rows_.weight(row) : rows_.weight(row));
      pairs_.add(pairs_.probing[i], pairs_.stored[i]);
    }
    if (pairs_.size == 0) return;
    Batch padded{pairs_.size, {}, changes.finish(pairs_.size)};
    for (const ColumnSource& source : join_.output_) {
      padded.columns.push_back(source.port == other_ ? gather(source)
                                                     : Column::constant(source.physical, {}));
    }
    join_.emit(padded, task_);
  }

  Batch gather(std::span<const ColumnSource> sources) const {
    Batch result{pairs_.size, {}, pair_weights()};
    result.columns.reserve(sources.size());
    for (const ColumnSource& source : sources) result.columns.push_back(gather(source));
    return result;
  }

  Column gather(const ColumnSource& source) const {
    if (source.port == other_ && !source.is_key) {
      return rows_.column(source.index, {pairs_.stored.data(), pairs_.size});
    }
    const size_t column = source.is_key ? join_.sides_[port_].keys[source.index] : source.column;
    return batch_.columns[column].gather({pairs_.probing.data(), pairs_.size});
  }

  Column pair_weights() const {
    const ColumnView<int64_t> weights = batch_.weights.view<int64_t>();
    ColumnBuilder builder(Physical::Int64, pairs_.size);
    auto* products = builder.values<int64_t>();
    bool overflow = false;
    for (size_t i = 0; i < pairs_.size; ++i) {
      overflow |= __builtin_mul_overflow(weights[pairs_.probing[i]], rows_.weight(pairs_.stored[i]),
                                         &products[i]);
    }
    if (overflow) throw RunError("a join yields one row more than 2^63 times");
    return builder.finish(pairs_.size);
  }

  const Join& join_;
  const RowChains& rows_;
  size_t port_;
  size_t other_;
  const Batch& batch_;
  const Task& task_;
  RowPairs pairs_;
  /// For each row of a preserved side's batch, the total weight of its matches.
  std::array<int64_t, kBatchRows> matches_;
};

Join::Join(const Node& node, std::span<Operator* const> inputs, std::array<Expiry, 2> expiries,
           size_t partitions)
    : node_(node),
      sides_{JoinSide(node, 0), JoinSide(node, 1)},
      key_layout_(join_key_schema(node)),
      expiries_(std::move(expiries)),
      inputs_{Exchange(partitions), Exchange(partitions)} {
  const auto& join = std::get<JoinNode>(node.op);
  for (const size_t column : join.columns) output_.push_back(source_of(column));

  std::map<size_t, size_t> renumbered;
  const auto renumber = [&](const Expr& column) {
    const auto [entry, is_new] = renumbered.try_emplace(column.column, renumbered.size());
    if (is_new) {
      const ColumnSource& source = condition_columns_.emplace_back(source_of(column.column));
      condition_schema_.push_back(node.inputs[source.port]->schema[source.column]);
    }
    return make_column(entry->second, column.type, column.nullable, column.span);
  };
  for (const ExprPtr& conjunct : join.conjuncts)
    conjuncts_.push_back(substitute(conjunct, renumber));
  for (size_t i = 0; i < partitions; ++i) partitions_.emplace_back(key_layout_, sides_);
  for (const size_t port : {0, 1}) {
    indexes_[port] = dynamic_cast<JoinIndex*>(inputs[port]);
    if (indexes_[port] != nullptr) indexes_[port]->add_reader();
  }
}

Join::ColumnSource Join::source_of(size_t column) const {
  const size_t left_width = node_.inputs[0]->schema.size();
  const size_t port = column < left_width ? 0 : 1;
  column -= port * left_width;
  const JoinSide& side = sides_[port];
  const bool is_key = std::find(side.keys.begin(), side.keys.end(), column) != side.keys.end();
  return {port, column, is_key, position_of(column, is_key ? side.keys : side.values),
          node_.inputs[port]->schema[column].type.physical()};
}

void Join::push(size_t port, const Batch& batch, const Task& task) {
  const std::vector<JoinKey>& keys = std::get<JoinNode>(node_.op).keys;
  const RowMask rows = RowMask::first(batch.size);
  RowMask matchable = rows;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!keys[i].nulls_match) matchable &= batch.columns[sides_[port].keys[i]].valid();
  }
  // Outside the keys, a horizon comes from a comparison, which no NULL satisfies.
  if (const Expiry& expiry = expiries_[port];
      expiry && std::ranges::count(sides_[port].keys, expiry.column()) == 0) {
    matchable &= batch.columns[expiry.column()].valid();
  }
  if (sides_[port].preserved && matchable != rows) {
    emit_padded(port, batch.select(rows & ~matchable), task);
  }
  inputs_[port].send(batch.select(matchable), sides_[port].keys, task);
}

Operator::Work Join::plan_round(size_t /*round*/) {
  for (size_t port = 0; port < 2; ++port) {
    expiries_[port].plan();
    if (!closed_[port] || inputs_[port].work().rows != 0) continue;
    for (JoinState& state : partitions_) state.forget(1 - port);
    if (JoinIndex* index = std::exchange(indexes_[1 - port], nullptr)) index->remove_reader();
  }
  return inputs_[0].work() | inputs_[1].work();
}

void Join::run(size_t /*round*/, size_t partition, const Task& task) {
  partitions_[partition].reclaim(task.step);
  const size_t first = first_port(partition);
  // Rows that are not stored pay for a sweep too, or what a side kept while it was ahead would
  // stay.
  constexpr size_t kProbesPerStoredRow = 4;
  const size_t probes = inputs_[0].waiting_rows(partition) + inputs_[1].waiting_rows(partition);
  std::array<size_t, 2> stored{};
  for (const size_t port : {first, 1 - first}) stored[port] = apply_waiting(port, partition, task);
  for (const size_t port : {0, 1}) {
    Expiry& expiry = expiries_[port];
    expiry.after(partition, stored[port] + probes / kProbesPerStoredRow, [&] {
      return partitions_[partition].sweep(port, expiry.column(), expiry.bound());
    });
  }
}

size_t Join::apply_waiting(size_t port, size_t partition, const Task& task) {
  const bool goes_last = inputs_[1 - port].waiting_rows(partition) == 0;
  const bool stores = indexes_[port] == nullptr && !(goes_last && closed_[1 - port]);
  size_t stored = 0;
  for (const auto& [order, batch] : inputs_[port].take(partition)) {
    const RowMask all = RowMask::first(batch.size);
    const RowMask passing = !stores     ? all
                            : goes_last ? expiries_[port].expired_rows(batch)
                                        : RowMask();
    if (passing.any()) apply(port, partition, batch.select(passing), false, task);
    if (passing != all) apply(port, partition, batch.select(all & ~passing), true, task);
    stored += batch.size - passing.count();
  }
  return stored;
}

void Join::apply(size_t port, size_t partition, const Batch& batch, bool stores, const Task& task) {
  const size_t other = 1 - port;
  JoinState& state = partitions_[partition];
  const JoinState* index = indexes_[other] ? &indexes_[other]->state(partition) : nullptr;
  Lookup keys;
  Lookup indexed_keys;
  const Batch key_columns = batch.project(sides_[port].keys);
  if (index != nullptr) index->keys().find(key_columns.columns, batch.size, indexed_keys);
  if (stores) {
    state.keys().find_or_insert(key_columns.columns, batch.size, keys);
  } else if (index == nullptr) {
    state.keys().find(key_columns.columns, batch.size, keys);
  }
  Probe probe(*this, index != nullptr ? index->rows(0) : state.rows(other), port, batch, task);
  probe.run(index != nullptr ? indexed_keys : keys);
  if (stores) state.store(port, batch, keys, probe.matches());
}

size_t Join::first_port(size_t partition) const {
  if (indexes_[0] != indexes_[1]) return indexes_[0] != nullptr ? 0 : 1;
  // A preserved side goes last, so that its rows are not padded only to be taken back.
  if (sides_[0].preserved != sides_[1].preserved) return sides_[0].preserved ? 1 : 0;
  // After a closed side, the other need not be stored.
  if (closed_[0] != closed_[1]) return closed_[0] ? 0 : 1;
  return inputs_[0].waiting_rows(partition) <= inputs_[1].waiting_rows(partition) ? 0 : 1;
}

void Join::emit_padded(size_t port, const Batch& rows, const Task& task) const {
  Batch padded{rows.size, {}, rows.weights};
  for (const ColumnSource& source : output_) {
    padded.columns.push_back(source.port == port ? rows.columns[source.column]
                                                 : Column::constant(source.physical, {}));
  }
  emit(padded, task);
}

void Join::save(StateWriter write) const {
  for (const size_t port : {0, 1}) {
    // Rows that wait for a sweep may be most of a side that was ahead of the other.
    const auto write_unexpired = [&](size_t part, const Batch& rows) {
      const Expiry& expiry = expiries_[port];
      if (!expiry) return write(part, rows);
      const Column& times = rows.columns[sides_[port].listed_position(expiry.column())];
      const RowMask kept =
          RowMask::first(rows.size) & ~rows_before(times, rows.size, expiry.bound());
      if (kept.any()) write(part, rows.select(kept));
    };
    for (const JoinState& state : partitions_) state.save(port, write_unexpired);
  }
}

void Join::restore(size_t part, size_t partition, const Batch& rows) {
  partitions_[partition].restore(part, rows);
}

}  // namespace frun
