#include "core/operators/time/stale_rows.hpp"

#include "core/operators/time/lane_clock.hpp"

namespace frun {

StaleRows::StaleRows(const WindowNode& window, const SortedShape& shape, size_t column, Tick bound)
    : shape_(shape), column_(column), bound_(bound) {
  if (std::ranges::count(shape.keys(), column) != 0) return;
  reach_ = backward_reach(window);
  nulls_first_ = window.window.order[0].nulls_first;
  const DataType& type = shape.schema()[column].type;
  const FrameBound range = reach_ ? reach_->range : FrameBound();
  const Value distance = type.is_float() ? Value(-range.float_offset) : Value(-range.offset);
  range_start_ = bound == kLastTick ? bound : Tolerance(type, distance).threshold(bound);
}

void StaleRows::find(const SortedGroups& groups, SortedGroups::Group& group,
                     const OrderedRows& rows, std::vector<PositionRange>& stale) const {
  if (!reach_) {
    if (groups.is_before(group, column_, bound_)) stale.push_back({0, rows.size()});
    return;
  }
  const int64_t settled = count_before(rows, bound_);
  const int64_t end = std::min(count_before(rows, range_start_), settled - reach_->rows);
  std::vector<int64_t> kept{end};
  for (const WindowCall* call : reach_->carried) {
    RowCursor cursor(rows, shape_.tally_of(*call));
    const int64_t counted = cursor.count_before(settled);
    if (counted == 0) continue;
    cursor.seek_counted(counted - 1);
    kept.push_back(std::min(cursor.positions().end - 1, end));
  }
  std::ranges::sort(kept);
  int64_t begin = count_before(rows, kFirstTick);
  for (const int64_t position : kept) {
    if (begin < position) stale.push_back({begin, position});
    begin = std::max(begin, position + 1);
  }
}

int64_t StaleRows::count_before(const OrderedRows& rows, Tick tick) const {
  const SortLayout& layout = shape_.layout();
  return rows.count_while([&](const std::byte* row) {
    return layout.is_null(0, row) ? nulls_first_ : layout.tick(0, row) < tick;
  });
}

}  // namespace frun
