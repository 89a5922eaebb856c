#include "core/operators/time/timed_operators.hpp"

#include "core/data/column_list.hpp"
#include "core/functions/kernel.hpp"
#include "core/plan/time/time_rules.hpp"

namespace frun {

TimedOperator::TimedOperator(const Node& node, Waterlines& waterlines, Expiry expiry,
                             size_t partitions)
    : node_(node),
      column_(std::get<TimeNode>(node.op).column),
      waterlines_(waterlines),
      expiry_(std::move(expiry)),
      columns_(first_columns(node.inputs[0]->schema.size())),
      layout_(node.inputs[0]->schema),
      exchange_(partitions) {
  for (size_t i = 0; i < partitions; ++i) partitions_.emplace_back(layout_, column_);
}

Operator::Work TimedOperator::work_for(Tick begin, Tick end) const {
  const auto is_crossed = [&](const TimedRows& rows) { return rows.has_rows_in(begin, end); };
  const bool crosses = std::ranges::any_of(partitions_, is_crossed);
  return exchange_.work() | Work{crosses ? partitions_.size() : 0};
}

void TimedOperator::save(StateWriter write) const {
  for (const TimedRows& rows : partitions_) {
    rows.read(kFirstTick, kLastTick, [&](const Batch& batch) { write(kRowsPart, batch); });
  }
}

Operator::Work FinalRows::plan_round(size_t /*round*/) {
  expiry_.plan();
  // A NULL is final only when the input has closed, even if the waterline has ended before.
  bound_ =
      closed_ && !waterlines_.interrupted() ? kLastTick : std::min(expiry_.bound(), kLastTick - 1);
  return work_for(kFirstTick, bound_);
}

void FinalRows::run(size_t /*round*/, size_t partition, const Task& task) {
  TimedRows& rows = partitions_[partition];
  rows.reclaim(task.step);
  for (const auto& [order, batch] : exchange_.take(partition)) rows.apply(batch);
  rows.read(kFirstTick, bound_, [&](const Batch& final) {
    // A weight is negative only under 'check_deletes' = 'false'.
    emit(final.select(RowMask::first(final.size) & ~rows_before(final.weights, final.size, 0)),
         task);
  });
  rows.drop_before(bound_);
}

Operator::Work ClockComparison::plan_round(size_t /*round*/) {
  expiry_.plan();
  old_bound_ = bound_;
  fault_.reset();
  if (std::exchange(time_, waterlines_.now()) != time_) {
    const auto& before = *time_op<TimeNode::BeforeClock>(node_);
    const Value bound = evaluate_at(*before.bound, {TypeId::Timestamp}, *time_, fault_);
    if (!fault_) bound_ = to_tick(bound) + (before.inclusive ? 1 : 0);
  }
  return work_for(std::min(old_bound_, bound_), std::max(old_bound_, bound_)) |
         Work{fault_ ? 1U : 0U};
}

void ClockComparison::run(size_t /*round*/, size_t partition, const Task& task) {
  if (fault_ && partition == 0) {
    const Schema clock = added_columns({TimeNode::Clock{}}, {});
    task.report(*fault_, time_op<TimeNode::BeforeClock>(node_)->bound->span,
                {1, {Column::constant(Physical::Int64, *time_)}}, 0, clock);
  }
  TimedRows& rows = partitions_[partition];
  rows.reclaim(task.step);
  rows.read(std::min(old_bound_, bound_), std::max(old_bound_, bound_), [&](const Batch& crossed) {
    emit_compared(crossed.negated(), old_bound_, task);
    emit_compared(crossed, bound_, task);
  });
  const Tick horizon = std::min(expiry_.bound(), bound_);
  rows.drop_before(horizon);
  for (const auto& [order, batch] : exchange_.take(partition)) {
    emit_compared(batch, bound_, task);
    const Column& times = batch.columns[column_];
    rows.apply(batch.select(RowMask::first(batch.size) & times.valid() &
                            ~rows_before(times, batch.size, horizon)));
  }
}

void ClockComparison::emit_compared(Batch rows, Tick bound, const Task& task) const {
  const Column times = rows.columns[column_];
  rows.columns.push_back(make_boolean_column(rows_before(times, rows.size, bound),
                                             times.valid() & RowMask::first(rows.size), rows.size));
  emit(rows, task);
}

void ClockComparison::save(StateWriter write) const {
  TimedOperator::save(write);
  if (time_) write(kRowsPart + 1, single_row({*time_, bound_}));
}

void ClockComparison::restore(size_t part, size_t partition, const Batch& rows) {
  if (part == kRowsPart) return TimedOperator::restore(part, partition, rows);
  time_ = rows.columns[0].view<int64_t>()[0];
  bound_ = rows.columns[1].view<Tick>()[0];
}

void ClockRow::run(size_t /*round*/, size_t /*index*/, const Task& task) {
  const auto row = [](int64_t time) { return Batch{1, {Column::constant(Physical::Int64, time)}}; };
  if (time_) emit(row(*time_).negated(), task);
  time_ = waterlines_.now();
  emit(row(*time_), task);
}

}  // namespace frun
