#pragma once

#include <array>

#include "core/data/batch.hpp"

namespace frun {

/// Sorts the rows of one batch into groups of equal keys, without a branch for each row. A row is
/// only compared with the last one whose hash shared its slot, so now and then one key has several
/// groups. NULLs compare equal.
class BatchGroups {
 public:
  BatchGroups(const Batch& batch, std::span<const size_t> keys);

  /// Groups are numbered from 0, in the order of their first rows.
  size_t group_of(size_t row) const { return groups_[row]; }
  std::span<const RowIndex> first_rows() const { return {first_rows_.data(), count_}; }

 private:
  std::array<RowIndex, kBatchRows> groups_;
  std::array<RowIndex, kBatchRows> first_rows_;
  size_t count_ = 0;
};

}  // namespace frun
