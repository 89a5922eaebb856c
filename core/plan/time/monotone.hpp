#pragma once

#include <optional>

#include "core/functions/expr.hpp"

namespace frun {

/// Says how an expression grows with one of its columns.
struct Growth {
  size_t column = 0;
  /// Over a single column. It never decreases, and at x it is at most what the expression gives
  /// for any value from x on. That is the expression itself, unless it adds months to a timestamp:
  /// a month after noon on 30 January is later than a month after the next midnight.
  ExprPtr floor;
};

/// Nothing unless `expr` is NULL where that column is, reads no other, and is known to grow with
/// it.
std::optional<Growth> growth_of(const ExprPtr& expr);

/// A column plus a constant, perhaps converted without loss.
struct ShiftedColumn {
  size_t column = 0;
  /// Over a single column: given a value of the whole, at most the least value of the column that
  /// gives that much.
  ExprPtr unshift;
};

std::optional<ShiftedColumn> as_shifted_column(const ExprPtr& expr);

}  // namespace frun
