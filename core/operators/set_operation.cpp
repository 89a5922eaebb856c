#include "core/operators/set_operation.hpp"

#include "core/data/column_list.hpp"

namespace frun {
namespace {

using SideCounts = std::array<int64_t, 2>;

int64_t copies_in_result(SetKind kind, const SideCounts& counts) {
  const auto [left, right] = counts;
  switch (kind) {
    case SetKind::Intersect: return left > 0 && right > 0 ? 1 : 0;
    case SetKind::IntersectAll: return std::max<int64_t>(std::min(left, right), 0);
    case SetKind::Except: return left > 0 && right <= 0 ? 1 : 0;
    case SetKind::ExceptAll: return std::max<int64_t>(left - std::max<int64_t>(right, 0), 0);
    case SetKind::Distinct: break;
  }
  FRUN_UNREACHABLE();
}

/// Holds the rows of either input.
Schema either_schema(const Node& node) {
  Schema schema = node.inputs[0]->schema;
  for (size_t column = 0; column < schema.size(); ++column) {
    schema[column].nullable = schema[column].nullable || node.inputs[1]->schema[column].nullable;
  }
  return schema;
}

}  // namespace

SetOperation::SetOperation(const Node& node, Expiry expiry, size_t partitions)
    : kind_(std::get<SetNode>(node.op).kind),
      columns_(first_columns(node.schema.size())),
      layout_(either_schema(node)),
      expiry_(std::move(expiry)),
      inputs_{Exchange(partitions), Exchange(partitions)} {
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.emplace_back(layout_, RowTable::Options{sizeof(SideCounts)});
  }
}

void SetOperation::push(size_t port, const Batch& batch, const Task& task) {
  inputs_[port].send(batch, columns_, task);
}

Operator::Work SetOperation::plan_round(size_t /*round*/) {
  expiry_.plan();
  return inputs_[0].work() | inputs_[1].work();
}

void SetOperation::run(size_t /*round*/, size_t partition, const Task& task) {
  partitions_[partition].heap().reclaim(task.step);
  const size_t changes = inputs_[0].waiting_rows(partition) + inputs_[1].waiting_rows(partition);
  // The right input goes first, so that EXCEPT does not emit rows only to take them back.
  for (const size_t port : {1, 0}) {
    for (auto& [order, batch] : inputs_[port].take(partition)) {
      apply(port, std::move(batch), partitions_[partition], task);
    }
  }
  expiry_.sweep_keys(partition, changes, partitions_[partition], columns_, [](RowId) {});
}

void SetOperation::apply(size_t port, Batch batch, RowTable& rows, const Task& task) const {
  Lookup lookup;
  rows.find_or_insert(batch.columns, batch.size, lookup);
  const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
  ColumnBuilder changes(Physical::Int64, batch.size);
  for (size_t row = 0; row < batch.size; ++row) {
    auto& counts = lookup.payload<SideCounts>(row);
    const int64_t before = copies_in_result(kind_, counts);
    counts[port] += weights[row];
    changes.set(row, copies_in_result(kind_, counts) - before);
  }
  rows.erase_zeroed<SideCounts>(lookup);
  batch.weights = changes.finish(batch.size);
  emit(batch.without_zero_weights(), task);
}

void SetOperation::save(StateWriter write) const {
  for (const size_t port : {0, 1}) {
    for (const RowTable& rows : partitions_) {
      rows.for_each_batch([&](Entries entries) {
        const Batch counted{entries.size(), rows.key_columns(entries),
                            payload_column(entries, port * sizeof(int64_t))};
        write(port, counted.without_zero_weights());
      });
    }
  }
}

void SetOperation::restore(size_t part, size_t partition, const Batch& rows) {
  Lookup lookup;
  partitions_[partition].find_or_insert(rows.columns, rows.size, lookup);
  const ColumnView<int64_t> counts = rows.weights.view<int64_t>();
  for (size_t row = 0; row < rows.size; ++row) lookup.payload<SideCounts>(row)[part] = counts[row];
}

}  // namespace frun
