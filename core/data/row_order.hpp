#pragma once

#include <span>
#include <vector>

#include "core/data/batch.hpp"

// Sorting rows that lie in many batches of one shape.

namespace frun {

struct RowRef {
  uint32_t batch;
  RowIndex row;
};

struct ColumnOrder {
  size_t column = 0;
  bool descending = false;
  bool nulls_first = true;
};

/// Every row of `batches`, sorted by `order` and then by all other columns.
std::vector<RowRef> sort_rows(std::span<const Batch> batches, std::vector<ColumnOrder> order);

/// One batch of up to kBatchRows `rows`. Its strings point to wherever those of `batches` do,
/// without keeping them alive.
Batch gather_rows(std::span<const Batch> batches, std::span<const RowRef> rows);

}  // namespace frun
