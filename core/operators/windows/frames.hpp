#pragma once

#include "core/operators/windows/call_evaluator.hpp"

// Where the frames of stored rows lie, and which of them a change leaves alone.

namespace frun {

enum class Edge : bool { Start, End };

/// Finds one edge of the frames of neighbouring rows: the position of a frame's first row, or
/// that after its last.
///
/// Cost: O(log n) for the first row, and amortized O(1) for each other.
class EdgeCursor {
 public:
  /// `start` stands at the first of the rows, or nowhere.
  EdgeCursor(const RowCursor& start, FrameUnit unit, const FrameBound& bound, Edge edge)
      : cursor_(edge == Edge::End && !bound.precedes() ? start : RowCursor(start.rows())),
        bound_(bound),
        unit_(unit),
        edge_(edge) {}
  /// Finds an edge of each row's peers.
  EdgeCursor(const RowCursor& start, Edge edge) : EdgeCursor(start, FrameUnit::Range, {}, edge) {}

  /// No other row lies between `row` and that of the last call.
  int64_t next(int64_t position, const std::byte* row);

 private:
  int64_t next_by_groups(int64_t position, const std::byte* row);
  const OrderedRows& rows() const { return cursor_.rows(); }

  RowCursor cursor_;
  FrameBound bound_;
  FrameUnit unit_;
  Edge edge_;
  /// For GROUPS: the last call's row and result, and how many sets of peers lie before that.
  const std::byte* previous_ = nullptr;
  int64_t position_ = 0;
  int64_t groups_ = 0;
};

/// The frames of some WindowRows, with neighbours that are equal listed once.
///
/// EXCLUDE cuts a frame into several parts. Within a run, no part's edges ever move back.
class Frames {
 public:
  static constexpr size_t kMaxParts = 3;

  explicit Frames(const Frame& frame);

  /// Replaces the list.
  void find(const WindowRows& rows);

  size_t size() const { return ranges_.size() / parts_; }
  size_t parts() const { return parts_; }
  /// In order. None ends before it begins.
  std::span<const PositionRange> operator[](size_t index) const {
    return {ranges_.data() + index * parts_, parts_};
  }
  /// The index of each row's frame.
  std::span<const RowIndex> of_rows() const { return of_rows_; }
  /// The indexes of a run's frames, from the first up to, and without, the second.
  std::pair<size_t, size_t> of(const WindowRows::Run& run) const {
    return {of_rows_[run.begin], of_rows_[run.end - 1] + 1};
  }

 private:
  void find(const WindowRows& rows, const WindowRows::Run& run);

  Frame frame_;
  size_t parts_;
  std::vector<PositionRange> ranges_;
  std::vector<RowIndex> of_rows_;
};

Sharing frame_sharing(const Frame& frame);

/// The old positions of the rows for which one edge of `frame` lies between the two edits of
/// `stretch`. It may reach outside the stretch, where it means nothing.
PositionRange rows_with_edge_inside(const Frame& frame, Edge edge, const OrderedRows& before,
                                    const Stretch& stretch);

/// The positions between `stretch` and one edge of its group, in one version.
PositionRange beyond(const GroupChange& change, Version version, const Stretch& stretch, Edge edge);

/// The rows of `stretch` whose frames hold the same before and after the change.
///
/// `same_beyond(edge)` may be asked about an unbounded edge. It tells whether the rows between
/// that edge and the stretch are sure to count for the same in both versions.
template <class SameBeyond>
PositionRange steady_frames(const Frame& frame, const OrderedRows& before, const Stretch& stretch,
                            SameBeyond same_beyond) {
  PositionRange steady = stretch.positions;
  for (const Edge edge : {Edge::Start, Edge::End}) {
    if (steady.empty()) break;
    const bool unbounded = (edge == Edge::Start ? frame.start : frame.end).unbounded;
    const PositionRange inside = steady & rows_with_edge_inside(frame, edge, before, stretch);
    if (inside.empty() && unbounded && steady.size() >= kWorthProving &&
        frame_sharing(frame) != Sharing::All && same_beyond(edge)) {
      // What is excluded may lie beyond the stretch too.
      if (frame.exclusion >= FrameExclusion::Group) {
        steady = steady & rows_with_edge_inside({FrameUnit::Range, {}, {}}, edge, before, stretch);
      }
    } else {
      steady = inside;
    }
  }
  return steady;
}

}  // namespace frun
