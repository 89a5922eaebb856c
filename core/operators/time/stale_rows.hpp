#pragma once

#include "core/operators/windows/sorted_groups.hpp"
#include "core/plan/time/backward_reach.hpp"

namespace frun {

/// Finds the stored rows of a window that no change from `bound` on can see.
class StaleRows {
 public:
  /// `column` is one of PARTITION BY, or else the first of ORDER BY.
  StaleRows(const WindowNode& window, const SortedShape& shape, size_t column, Tick bound);

  /// Appends their positions among the group's `rows`, in order.
  void find(const SortedGroups& groups, SortedGroups::Group& group, const OrderedRows& rows,
            std::vector<PositionRange>& stale) const;

 private:
  /// How many rows are before `tick`, with any NULLs that come first.
  int64_t count_before(const OrderedRows& rows, Tick tick) const;

  const SortedShape& shape_;
  size_t column_;
  Tick bound_;
  /// These are for a column of ORDER BY.
  std::optional<BackwardReach> reach_;
  bool nulls_first_ = false;
  Tick range_start_ = kFirstTick;
};

}  // namespace frun
