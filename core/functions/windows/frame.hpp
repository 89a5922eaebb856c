#pragma once

#include <span>
#include <string>

#include "core/functions/expr.hpp"

namespace frun {

enum class FrameUnit : uint8_t { Rows, Range, Groups };

/// What EXCLUDE takes out of a frame: the current row, it and its peers, or only its peers.
enum class FrameExclusion : uint8_t { None, CurrentRow, Group, Ties };

/// One end of a frame, as a distance from the current row: negative precedes, whatever the
/// direction of ORDER BY. Zero is the current row, which but for ROWS includes its peers.
struct FrameBound {
  bool unbounded = false;
  /// In rows, in sets of peers, or in the units in which the ORDER BY column is stored.
  int128 offset = 0;
  /// Used instead for a floating-point column.
  double float_offset = 0;

  bool is_current() const { return !unbounded && offset == 0 && float_offset == 0; }
  bool follows() const { return offset > 0 || float_offset > 0; }
  bool precedes() const { return offset < 0 || float_offset < 0; }
  bool operator==(const FrameBound&) const = default;
};

/// The rows of its partition that a function sees from one row; both ends are included.
/// By default, those up to the row's last peer, which without ORDER BY are all.
struct Frame {
  FrameUnit unit = FrameUnit::Range;
  FrameBound start{.unbounded = true};
  FrameBound end;
  FrameExclusion exclusion = FrameExclusion::None;

  bool holds_current_row() const {
    return !start.follows() && !end.precedes() &&
           (exclusion == FrameExclusion::None || exclusion == FrameExclusion::Ties);
  }
  bool operator==(const Frame&) const = default;
  /// As SQL, but with offsets as they are stored.
  std::string to_string() const;
};

/// One end of a frame as it was written.
struct WrittenBound {
  enum class Kind : uint8_t {
    UnboundedPreceding,
    Preceding,
    CurrentRow,
    Following,
    UnboundedFollowing
  };

  Kind kind = Kind::CurrentRow;
  /// For Preceding and Following.
  ExprPtr offset;
};

/// `order` holds the expressions of ORDER BY. Throws DiagnosticError, at `span` or at an offset.
Frame resolve_frame(FrameUnit unit, const WrittenBound& start, const WrittenBound& end,
                    std::span<const ExprPtr> order, const Span& span);

}  // namespace frun
