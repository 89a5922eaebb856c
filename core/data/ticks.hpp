#pragma once

#include "core/data/column.hpp"

namespace frun {

/// A number or a time as an integer with the same order, so that waterlines have one type.
using Tick = int128;

/// Before, and after, every value.
inline constexpr Tick kFirstTick = std::numeric_limits<Tick>::min();
inline constexpr Tick kLastTick = std::numeric_limits<Tick>::max();

bool has_ticks(const DataType& type);

inline Tick to_tick(int64_t value) { return value; }
inline Tick to_tick(int128 value) { return value; }
inline Tick to_tick(double value) {
  const auto bits = std::bit_cast<int64_t>(value);
  return bits < 0 ? -(bits & std::numeric_limits<int64_t>::max()) : bits;
}
/// `value` is not NULL.
Tick to_tick(const Value& value);
/// NULL if `type` has no such value.
Value from_tick(Tick tick, const DataType& type);

/// Calls `fn` with the ColumnView of a column that has ticks.
template <class Fn>
void with_ticks(const Column& column, Fn&& fn) {
  switch (column.physical()) {
    case Physical::Int64: return fn(column.view<int64_t>());
    case Physical::Int128: return fn(column.view<int128>());
    case Physical::Double: return fn(column.view<double>());
    default: FRUN_UNREACHABLE();
  }
}

/// The rows below `size` whose value is not NULL, and is before `bound`.
RowMask rows_before(const Column& column, size_t size, Tick bound);

}  // namespace frun
