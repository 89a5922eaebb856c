#include "core/runtime/replicas/arriving_input.hpp"

#include <fmt/core.h>

#include <numeric>

#include "core/operators/aggregate.hpp"

namespace frun {

void ArrivingInput::add(const Gate& gate, size_t replica, std::string block) {
  bytes_ += block.size();
  arrivals_.push_back({&gate, replica, std::move(block)});
}

Operator::Work ArrivingInput::work() const {
  constexpr size_t kTypicalPackedRowBytes = 32;
  return {own_work_.tasks + arrivals_.size(), own_work_.rows + bytes_ / kTypicalPackedRowBytes};
}

bool ArrivingInput::deliver(size_t piece, const Task& task) {
  if (arrival(piece) == nullptr) return false;
  Arrival& arrived = arrivals_[piece - own_work_.tasks];
  const Repartition& departure = *arrived.gate->departure;
  RowBlock block = RowBlock::unpack(std::move(arrived.bytes));
  Batch& rows = block.rows;
  if ((block.traits & RowBlock::IsSummary) != 0) {
    departure.reader().push(Aggregate::kSummaryPort, rows, task);
    return true;
  }
  if (const std::optional<size_t> place = departure.shape().records_column) {
    ColumnBuilder records(Physical::Int64, rows.size);
    std::iota(records.values<int64_t>(), records.values<int64_t>() + rows.size, 0);
    rows.columns.insert(rows.columns.begin() + static_cast<ptrdiff_t>(*place),
                        records.finish(rows.size));
    arrived.block = block;
  }
  arrived.gate->arrival->push(0, rows, task);
  return true;
}

Reject ArrivingInput::locate(size_t piece, int64_t record) const {
  const Arrival* arrived = arrival(piece);
  if (arrived == nullptr) return own_.locate(piece, record);
  const size_t index = arrived->gate->table.value();
  const Table& table = program_.tables[index];
  return {.connector = connector_of_sent_rows(table),
          .position = fmt::format("read by replica {}", arrived->replica),
          .record =
              describe_row(arrived->block.rows, record, input_schema(table, plan_.tables[index]))};
}

bool ArrivingInput::starts_midway(size_t piece) const {
  const Arrival* arrived = arrival(piece);
  return arrived ? (arrived->block.traits & RowBlock::StartsMidway) != 0
                 : own_.starts_midway(piece);
}

bool ArrivingInput::ignores_conflicts(size_t piece) const {
  const Arrival* arrived = arrival(piece);
  return arrived ? (arrived->block.traits & RowBlock::IgnoresConflicts) != 0
                 : own_.ignores_conflicts(piece);
}

}  // namespace frun
