#pragma once

#include <absl/container/btree_set.h>

#include <functional>

#include "core/data/batch.hpp"
#include "core/data/ticks.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// Weighted rows that can be read, and dropped, in the order of one column. NULLs come last.
///
/// Cost:    O(log n) for each row.
/// Threads: owned by one partition.
class TimedRows {
 public:
  /// `layout` must outlive this.
  TimedRows(const RowLayout& layout, size_t column)
      : column_(column), rows_(layout, {sizeof(Weight)}) {}

  void reclaim(uint64_t step) { rows_.heap().reclaim(step); }
  size_t size() const { return rows_.size(); }
  bool has_rows_in(Tick begin, Tick end) const;

  void apply(const Batch& batch);
  /// The rows from `begin` up to, and without, `end`. With kLastTick as the end, NULLs too.
  void read(Tick begin, Tick end, const std::function<void(Batch)>& visit) const;
  void drop_before(Tick end);

 private:
  using Weight = int64_t;
  using Place = std::pair<Tick, RowId>;

  absl::btree_set<Place>::const_iterator first_from(Tick tick) const;

  size_t column_;
  RowTable rows_;
  absl::btree_set<Place> order_;
};

}  // namespace frun
