#include "core/operators/change_buffer.hpp"

#include <numeric>

#include "core/data/column_list.hpp"

namespace frun {
namespace {

Schema with_row_number(Schema schema) {
  schema.push_back({"number", {TypeId::BigInt}, false});
  return schema;
}

}  // namespace

ChangeBuffer::ChangeBuffer(const Schema& schema, bool keeps_order, size_t partitions)
    : keeps_order_(keeps_order),
      keys_(first_columns(keeps_order ? 0 : schema.size())),
      layout_(keeps_order ? with_row_number(schema) : schema),
      exchange_(partitions),
      held_(empty_tables()) {}

std::vector<RowTable> ChangeBuffer::empty_tables() const {
  std::vector<RowTable> tables;
  for (size_t i = 0; i < exchange_.partitions(); ++i) {
    tables.emplace_back(layout_, RowTable::Options{sizeof(int64_t)});
  }
  return tables;
}

size_t ChangeBuffer::size() const {
  size_t rows = 0;
  for (const RowTable& table : held_) rows += table.size();
  return rows;
}

void ChangeBuffer::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch, keys_, task);
}

Operator::Work ChangeBuffer::plan_round(size_t round) {
  if (round == 0) {
    leaving_.clear();
    return exchange_.work();
  }
  const size_t rows = size();
  if (rows == 0 || rows < limit_) return {};
  // ERROR_VIEW gives a step a second pass, whose rows must not be left behind.
  limit_ = 0;
  leaving_ = std::exchange(held_, empty_tables());
  return {leaving_.size(), rows};
}

void ChangeBuffer::run(size_t round, size_t partition, const Task& task) {
  if (round == 1) return scan(leaving_[partition], [&](const Batch& rows) { emit(rows, task); });
  RowTable& table = held_[partition];
  table.heap().reclaim(task.step);
  for (auto& [order, batch] : exchange_.take(partition)) add(table, std::move(batch));
}

void ChangeBuffer::save(StateWriter write) const {
  for (const RowTable& table : held_) scan(table, [&](const Batch& rows) { write(0, rows); });
}

void ChangeBuffer::add(RowTable& table, Batch rows) const {
  if (keeps_order_) {
    ColumnBuilder numbers(Physical::Int64, rows.size);
    auto* values = numbers.values<int64_t>();
    std::iota(values, values + rows.size, static_cast<int64_t>(table.size()));
    rows.columns.push_back(numbers.finish(rows.size));
  }
  add_weights(table, rows);
}

void ChangeBuffer::scan(const RowTable& table, absl::FunctionRef<void(const Batch&)> visit) const {
  table.for_each_batch([&](Entries entries) {
    Batch rows = weighted_keys(table, entries);
    if (keeps_order_) rows.columns.pop_back();
    visit(rows);
  });
}

}  // namespace frun
