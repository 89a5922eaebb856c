#include "core/functions/vectorize.hpp"

#include "core/data/calendar.hpp"

namespace frun {
namespace {

template <class From, class To>
Column copy_as(const Column& column, size_t size) {
  ColumnBuilder builder(row_function::physical_of<To>(), size);
  const From* from = column.values<From>();
  To* to = builder.values<To>();
  for (size_t row = 0; row < size; ++row) to[row] = static_cast<To>(from[row]);
  builder.set_valid(column.valid());
  return builder.finish(size);
}

}  // namespace

ExactRange stored_range(const DataType& type) {
  if (type.id == TypeId::Date) return {kMinDate, kMaxDate};
  if (type.id == TypeId::Time) return {0, kNanosPerDay - 1};
  if (type.is_timestamp()) return {kMinTimestamp, kMaxTimestamp};
  return exact_range(type.id == TypeId::LongInterval ? DataType{TypeId::Integer} : type);
}

void RowOutput::fail(size_t row, Fault fault) {
  call_.errors.add(row, fault, &call_.expr);
  live.reset(row);
}

template <class T>
void RowOutput::fail_outside(const ExactRange& range) {
  using Limits = std::numeric_limits<T>;
  const auto min = static_cast<T>(std::max<int128>(range.min, Limits::min()));
  const auto max = static_cast<T>(std::min<int128>(range.max, Limits::max()));
  if (min == Limits::min() && max == Limits::max()) return;
  T* values = column.values<T>();
  const size_t count = size();
  uint64_t outside = 0;
  for (size_t row = 0; row < count; ++row) outside |= (values[row] < min) | (values[row] > max);
  for (size_t row = 0; outside != 0 && row < count; ++row) {
    if (values[row] >= min && values[row] <= max) continue;
    values[row] = 0;
    fail(row, Fault::Overflow);
  }
}

Column RowOutput::finish(bool check_range) {
  const DataType& type = call_.expr.type;
  const Physical stored = column.physical();
  if (every_slot_written_) {
    with_physical(stored, [&]<class T>() {
      (RowMask::first(size()) & ~live).for_each([slots = column.values<T>()](size_t row) {
        slots[row] = T();
      });
    });
  }
  if (check_range && stored == Physical::Int64) fail_outside<int64_t>(stored_range(type));
  if (check_range && stored == Physical::Int128) fail_outside<int128>(stored_range(type));
  if (type.id == TypeId::Real) {
    for (double& value : std::span(column.values<double>(), size())) {
      value = canonical(static_cast<float>(value));
    }
  }
  column.set_valid(live);
  Column result = column.finish(size());
  if (stored == type.physical()) return result;
  return stored == Physical::Int128 ? copy_as<int128, int64_t>(result, size())
                                    : widen(result, size());
}

Column widen(const Column& column, size_t size) {
  FRUN_ASSERT(column.physical() == Physical::Int64);
  if (!column.is_constant()) return copy_as<int64_t, int128>(column, size);
  const int128 value = *column.values<int64_t>();
  return Column::constant(Physical::Int128, column.is_null(0) ? Value() : Value(value));
}

}  // namespace frun
