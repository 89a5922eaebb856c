#pragma once

#include "core/functions/windows/window_function.hpp"
#include "core/operators/windows/group_change.hpp"

// ROW_NUMBER, RANK and DENSE_RANK, of which `ranking` is one.

namespace frun {

/// Gives the ranks of neighbouring rows.
class RankCounter {
 public:
  RankCounter(WindowKind ranking, const OrderedRows& rows) : ranking_(ranking), rows_(rows) {}

  /// No other row lies between `row` and that of the last call.
  int64_t next(int64_t position, const std::byte* row) {
    if (ranking_ == WindowKind::RowNumber) return position + 1;
    if (rank_ == 0) {
      rank_ = first(position, row);
    } else if (rows_.layout().compare_keys(previous_, row) != 0) {
      rank_ = ranking_ == WindowKind::Rank ? position + 1 : rank_ + 1;
    }
    previous_ = row;
    return rank_;
  }

 private:
  int64_t first(int64_t position, const std::byte* row) const;

  WindowKind ranking_;
  OrderedRows rows_;
  const std::byte* previous_ = nullptr;
  int64_t rank_ = 0;
};

/// How many rows have a rank of at most `rank`.
int64_t rows_up_to_rank(WindowKind ranking, const OrderedRows& rows, int64_t rank);

/// The rows of `stretch` that keep their rank.
PositionRange steady_ranks(WindowKind ranking, const GroupChange& change, const Stretch& stretch);

}  // namespace frun
