#include "core/data/ticks.hpp"

#include <utility>

namespace frun {

bool has_ticks(const DataType& type) {
  return type.is_numeric() || type.is_timestamp() || type.is_interval() ||
         type.id == TypeId::Date || type.id == TypeId::Time;
}

Tick to_tick(const Value& value) {
  if (const auto* narrow = std::get_if<int64_t>(&value)) return *narrow;
  if (const auto* wide = std::get_if<int128>(&value)) return *wide;
  return to_tick(std::get<double>(value));
}

Value from_tick(Tick tick, const DataType& type) {
  const bool is_exact = type.is_numeric() && !type.is_float();
  if (is_exact && !exact_range(type).contains(tick)) return {};
  if (type.physical() == Physical::Int128) return tick;
  const auto narrow = static_cast<int64_t>(tick);
  if (narrow != tick) return {};
  if (!type.is_float()) return narrow;
  return narrow < 0 ? -std::bit_cast<double>(static_cast<int64_t>(-tick))
                    : std::bit_cast<double>(narrow);
}

RowMask rows_before(const Column& column, size_t size, Tick bound) {
  RowMask rows;
  with_ticks(column, [&](const auto values) {
    rows = RowMask::where(size, [&](size_t row) { return to_tick(values[row]) < bound; });
  });
  return rows & column.valid();
}

}  // namespace frun
