#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/functions/expr.hpp"

namespace frun {

/// LATENESS of one column.
struct Lateness {
  size_t column = 0;
  /// In the column's physical form.
  Value amount;
  /// As it was written.
  std::string text;

  bool operator==(const Lateness&) const = default;
};

/// An operation on the input's `column`, which holds a time or a number. It puts out the input's
/// columns, and then any that the operation adds.
struct TimeNode {
  /// Adds window_start and window_end, once for each window that has the row. Windows start at
  /// `offset` plus a multiple of `slide`. All are in microseconds.
  struct Hop {
    int64_t slide = 0;
    int64_t size = 0;
    int64_t offset = 0;

    bool operator==(const Hop&) const = default;
  };
  /// Adds window_start and window_end. Rows with equal `keys` share a session while they are less
  /// than `gap` microseconds apart. The column is never NULL.
  struct Session {
    int64_t gap = 0;
    /// Its rows stand for slices of the gap's length, and its column has their starts' waterline.
    bool of_slices = false;

    bool operator==(const Session&) const = default;
  };
  /// Rejects the late rows of a view.
  struct DropLate {
    /// Its `column` is not used.
    Lateness lateness;
    std::string view;
    /// Those of the view's columns, which the optimizer may rename.
    std::vector<std::string> names;

    bool operator==(const DropLate&) const = default;
  };
  /// Puts out a row once the column's waterline has passed it.
  struct Final {
    std::string view;
    Span span;

    bool operator==(const Final& other) const { return view == other.view; }
  };
  /// Adds whether the column is less than `bound`, or with `inclusive`, at most that.
  struct BeforeClock {
    /// Of the column's type, and never NULL. Its only column is the clock.
    ExprPtr bound;
    bool inclusive = false;

    bool operator==(const BeforeClock& other) const {
      return inclusive == other.inclusive && same_expr(*bound, *other.bound);
    }
  };
  /// One row, with the value of NOW(). No input.
  struct Clock {
    bool operator==(const Clock&) const = default;
  };

  std::variant<Hop, Session, DropLate, Final, BeforeClock, Clock> op = Clock{};
  size_t column = 0;
  std::vector<size_t> keys;

  template <class Op>
  const Op* as() const {
    return std::get_if<Op>(&op);
  }
  bool operator==(const TimeNode&) const = default;
};

}  // namespace frun
