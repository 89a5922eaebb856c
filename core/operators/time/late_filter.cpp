#include "core/operators/time/late_filter.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/data/text.hpp"

namespace frun {
namespace {

/// Each saved row starts with the number of a check. Then comes its waterline; or a lane's latest
/// time, suspect time, input and partition.
enum LatenessPart : uint8_t { kWaterline, kLaneClock };

template <class T>
bool is_finite(T value) {
  if constexpr (std::is_same_v<T, double>) return std::isfinite(value);
  return true;
}

std::optional<TimeSpread> spread_of(const Batch& batch, size_t column) {
  const Column& times = batch.columns[column];
  const bool inserts = batch.weights.is_constant() && *batch.weights.values<int64_t>() > 0;
  if (batch.size == 0 || !inserts || times.physical() != Physical::Int64 ||
      times.may_have_nulls()) {
    return std::nullopt;
  }
  return TimeSpread::of({times.values<int64_t>(), times.is_constant() ? 1 : batch.size});
}

}  // namespace

std::string late_reason(const Field& field, const Lateness& lateness, Tick time, Tick threshold) {
  return fmt::format("{} is {}, and LATENESS {} allows nothing before {}", field.name,
                     format_literal(field.type, from_tick(time, field.type)), lateness.text,
                     format_literal(field.type, from_tick(threshold, field.type)));
}

LateFilter::LateFilter(Shape shape, Waterlines& waterlines)
    : shape_(std::move(shape)), waterlines_(waterlines), others_(shape_.checks.size()) {
  for (const Check& check : shape_.checks) {
    tolerances_.emplace_back(shape_.schema[check.lateness.column].type, check.lateness.amount);
  }
}

EventTime LateFilter::event_time(size_t input) const {
  std::optional<Tick> slowest;
  for (const Lane& lane : active_) {
    const auto found = lane.input == input ? clocks_.find(lane) : clocks_.end();
    if (found == clocks_.end() || found->second[0].latest() == kFirstTick) continue;
    slowest = std::min(slowest.value_or(kLastTick), found->second[0].latest());
  }
  return {shape_.schema[shape_.checks[0].lateness.column].type.id, slowest.value_or(kFirstTick)};
}

void LateFilter::push(size_t /*port*/, const Batch& batch, const Task& task) {
  Judged rows{batch, shape_.table ? task.records.lane(task.order) : Lane()};
  for (const Check& check : shape_.checks) {
    rows.spreads.push_back(check.outside_key ? std::nullopt
                                             : spread_of(batch, check.lateness.column));
  }
  waiting_.post(task.order, std::move(rows));
}

Operator::Work LateFilter::plan_round(size_t /*round*/) {
  judged_ = waiting_.take();
  task_starts_.clear();
  size_t rows = 0;
  for (size_t i = 0; i < judged_.size(); ++i) {
    if (i == 0 || judged_[i].order != judged_[i - 1].order) task_starts_.push_back(i);
    Judged& batch = judged_[i].item;
    rows += batch.batch.size;
    std::vector<LaneClock>& clocks =
        clocks_.try_emplace(batch.lane, shape_.checks.size()).first->second;
    for (size_t check = 0; check < clocks.size(); ++check) judge(batch, check, clocks[check]);
  }
  for (size_t check = 0; check < shape_.checks.size(); ++check) advance_waterline(check);
  task_starts_.push_back(judged_.size());
  return {task_starts_.size() - 1, rows};
}

void LateFilter::judge(Judged& rows, size_t check, LaneClock& clock) const {
  const auto& [lateness, source, outside_key] = shape_.checks[check];
  Batch& batch = rows.batch;
  const Column& times = batch.columns[lateness.column];
  const Tolerance tolerance = tolerances_[check];
  const Tick waterline = waterlines_.at(source);
  if (const auto& spread = rows.spreads[check];
      spread && clock.observe_all(*spread, tolerance, waterline)) {
    return;
  }
  const bool unordered = shape_.unordered;
  const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
  ColumnBuilder thresholds(Physical::Int128, outside_key ? batch.size : 0);
  LaneClock local = clock;
  with_ticks(times, [&, outside_key = outside_key](const auto values) {
    for (size_t row = 0; row < batch.size; ++row) {
      const bool has_time = !times.is_null(row) && (!outside_key || weights[row] > 0);
      const Tick time = to_tick(values[row]);
      // A delete tells nothing of how far time has come, and neither does NaN or infinity.
      const bool advances = has_time && weights[row] > 0 && is_finite(values[row]);
      const Tick own =
          advances ? local.observe(time, tolerance) : tolerance.threshold(local.latest());
      const Tick threshold = unordered ? waterline : std::max(own, waterline);
      if (outside_key) thresholds.set(row, threshold);
      if (time >= threshold || !has_time || rows.late.test(row)) continue;
      rows.late.set(row);
      rows.reasons.push_back({static_cast<RowIndex>(row), check, threshold});
    }
  });
  clock = local;
  if (outside_key) batch.columns.push_back(thresholds.finish(batch.size));
}

LaneVote LateFilter::vote(size_t check) const {
  Tick latest = kFirstTick;
  for (const auto& [lane, clocks] : clocks_) latest = std::max(latest, clocks[check].latest());
  for (const Lane& lane : active_) {
    const auto found = clocks_.find(lane);
    latest = std::min(latest, found == clocks_.end() ? kFirstTick : found->second[check].latest());
  }
  return {tolerances_[check].threshold(latest), active_.empty()};
}

void LateFilter::advance_waterline(size_t check) {
  const LaneVote own = vote(check);
  const Tick threshold = (own.is_idle ? own | others_[check] : own).threshold;
  const bool ended = closed_ && !waterlines_.interrupted();
  waterlines_.advance(shape_.checks[check].source, ended ? kLastTick : threshold);
}

void LateFilter::run(size_t /*round*/, size_t index, const Task& task) {
  for (size_t i = task_starts_[index]; i < task_starts_[index + 1]; ++i) {
    // A table's rows keep the number of the task that read them, which leads to their records.
    const Task as_read{task.step, shape_.has_records ? judged_[i].order : task.order, task.log,
                       task.records};
    Judged rows = std::move(judged_[i].item);
    std::ranges::sort(rows.reasons, {}, &LateRow::row);
    for (const LateRow& late : rows.reasons) reject(rows, late, as_read);
    if (shape_.has_records && !shape_.keeps_records) rows.batch.columns.pop_back();
    emit(rows.batch.select(RowMask::first(rows.batch.size) & ~rows.late), as_read);
  }
}

void LateFilter::reject(const Judged& rows, const LateRow& late, const Task& task) const {
  const std::vector<Column>& columns = rows.batch.columns;
  Reject reject{.connector = "view " + shape_.name, .position = "its LATENESS"};
  if (shape_.has_records) {
    reject =
        task.records.locate(task.order, columns[shape_.schema.size()].view<int64_t>()[late.row]);
  }
  if (reject.record.empty()) reject.record = describe_row(rows.batch, late.row, shape_.schema);
  const Lateness& lateness = shape_.checks[late.check].lateness;
  reject.reason = "the row is late: " +
                  late_reason(shape_.schema[lateness.column], lateness,
                              to_tick(columns[lateness.column].value(late.row)), late.threshold);
  reject.late_for = shape_.name;
  task.log.add_reject(task.order, std::move(reject));
}

void LateFilter::save(StateWriter write) const {
  for (size_t check = 0; check < shape_.checks.size(); ++check) {
    const auto number = static_cast<int64_t>(check);
    write(kWaterline, single_row({number, waterlines_.of_source(shape_.checks[check].source)}));
    for (const auto& [lane, clocks] : clocks_) {
      write(kLaneClock, single_row({number, clocks[check].latest(), clocks[check].suspect(),
                                    static_cast<int64_t>(lane.input), int64_t{lane.partition}}));
    }
  }
}

void LateFilter::restore(size_t part, size_t /*partition*/, const Batch& rows) {
  for (size_t row = 0; row < rows.size; ++row) {
    const auto number = [&](size_t column) { return rows.columns[column].view<int64_t>()[row]; };
    const auto tick = [&](size_t column) { return rows.columns[column].view<Tick>()[row]; };
    if (part == kWaterline) {
      waterlines_.advance(shape_.checks.at(number(0)).source, tick(1));
    } else {
      const Lane lane{static_cast<size_t>(number(3)), static_cast<int32_t>(number(4))};
      clocks_.try_emplace(lane, shape_.checks.size()).first->second.at(number(0)) = {tick(1),
                                                                                     tick(2)};
    }
  }
}

}  // namespace frun
