#include "core/operators/windows/frames.hpp"

namespace frun {
namespace {

/// For ROWS and GROUPS: from the start of the current one to the edge.
int64_t edge_distance(const FrameBound& bound, Edge edge) {
  return static_cast<int64_t>(bound.offset) + (edge == Edge::End ? 1 : 0);
}

/// For RANGE: whether `other` comes before an edge of the frame of `row`.
bool precedes_edge(const SortLayout& layout, const FrameBound& bound, Edge edge,
                   const std::byte* other, const std::byte* row) {
  const int order = bound.is_current()
                        ? layout.compare_keys(other, row)
                        : layout.compare_keys(other, row, bound.offset, bound.float_offset);
  return edge == Edge::Start ? order < 0 : order <= 0;
}

size_t parts_of_frame(FrameExclusion exclusion) {
  if (exclusion == FrameExclusion::None) return 1;
  return exclusion == FrameExclusion::Ties ? 3 : 2;
}

}  // namespace

int64_t EdgeCursor::next(int64_t position, const std::byte* row) {
  if (bound_.unbounded) return edge_ == Edge::Start ? 0 : rows().size();
  if (unit_ == FrameUnit::Rows) {
    return std::clamp<int64_t>(position + edge_distance(bound_, edge_), 0, rows().size());
  }
  if (unit_ == FrameUnit::Groups) return next_by_groups(position, row);
  return cursor_.advance_while([&](const std::byte* other) {
    return precedes_edge(rows().layout(), bound_, edge_, other, row);
  });
}

int64_t EdgeCursor::next_by_groups(int64_t position, const std::byte* row) {
  const SortLayout& layout = rows().layout();
  const std::byte* previous = std::exchange(previous_, row);
  if (previous == nullptr) {
    groups_ = rows().peer_groups_before(position) + edge_distance(bound_, edge_);
    position_ = rows().rows_in_peer_groups(groups_);
  } else if (layout.compare_keys(previous, row) != 0 && ++groups_ > 0 &&
             position_ < rows().size()) {
    const std::byte* first = cursor_.seek(position_);
    position_ = cursor_.advance_while(
        [&](const std::byte* other) { return layout.compare_keys(other, first) <= 0; });
  }
  return position_;
}

Frames::Frames(const Frame& frame) : frame_(frame), parts_(parts_of_frame(frame.exclusion)) {}

void Frames::find(const WindowRows& rows) {
  ranges_.clear();
  of_rows_.resize(rows.size());
  for (const WindowRows::Run& run : rows.runs) find(rows, run);
}

void Frames::find(const WindowRows& rows, const WindowRows::Run& run) {
  EdgeCursor starts(run.start, frame_.unit, frame_.start, Edge::Start);
  EdgeCursor ends(run.start, frame_.unit, frame_.end, Edge::End);
  EdgeCursor peer_starts(run.start, Edge::Start);
  EdgeCursor peer_ends(run.start, Edge::End);
  size_t count = size();
  for (size_t i = run.begin; i < run.end; ++i) {
    const int64_t position = rows.positions[i];
    const int64_t begin = starts.next(position, rows.rows[i]);
    const int64_t end = std::max(begin, ends.next(position, rows.rows[i]));
    std::array<PositionRange, kMaxParts> parts{{{begin, end}}};
    if (parts_ > 1) {
      const auto within = [&](int64_t from, int64_t to) {
        return PositionRange{std::clamp(from, begin, end), std::clamp(to, begin, end)};
      };
      const PositionRange current = within(position, position + 1);
      const PositionRange hole = frame_.exclusion == FrameExclusion::CurrentRow
                                     ? current
                                     : within(peer_starts.next(position, rows.rows[i]),
                                              peer_ends.next(position, rows.rows[i]));
      parts = {{{begin, hole.begin}, current}};
      parts[parts_ - 1] = {hole.end, end};
    }
    const std::span found(parts.data(), parts_);
    if (i == run.begin || !std::ranges::equal(found, (*this)[count - 1])) {
      for (const PositionRange& part : found) ranges_.push_back(part);
      ++count;
    }
    of_rows_[i] = static_cast<RowIndex>(count - 1);
  }
}

Sharing frame_sharing(const Frame& frame) {
  const bool whole = frame.start.unbounded && frame.end.unbounded;
  if (whole && frame.exclusion == FrameExclusion::None) return Sharing::All;
  const bool own_hole =
      frame.exclusion == FrameExclusion::CurrentRow || frame.exclusion == FrameExclusion::Ties;
  return frame.unit == FrameUnit::Rows || own_hole ? Sharing::None : Sharing::Peers;
}

PositionRange beyond(const GroupChange& change, Version version, const Stretch& stretch,
                     Edge edge) {
  const auto [begin, end] =
      stretch.positions.shifted(version == Version::After ? stretch.shift : 0);
  return edge == Edge::Start ? PositionRange{0, begin}
                             : PositionRange{end, change.rows(version).size()};
}

PositionRange rows_with_edge_inside(const Frame& frame, Edge edge, const OrderedRows& before,
                                    const Stretch& stretch) {
  const FrameBound& bound = edge == Edge::Start ? frame.start : frame.end;
  const auto [begin, end] = stretch.positions;
  PositionRange inside{0, before.size()};
  if (bound.unbounded) {
    const std::byte* edit = edge == Edge::Start ? stretch.previous_edit : stretch.next_edit;
    return edit == nullptr ? inside : PositionRange{};
  }
  if (frame.unit == FrameUnit::Range) {
    const auto rows_short_of = [&](const std::byte* edit) {
      return before.count_while([&](const std::byte* row) {
        return !precedes_edge(before.layout(), bound, edge, edit, row);
      });
    };
    if (stretch.previous_edit != nullptr) inside.begin = rows_short_of(stretch.previous_edit);
    if (stretch.next_edit != nullptr) inside.end = rows_short_of(stretch.next_edit);
    return inside;
  }
  const int64_t distance = edge_distance(bound, edge);
  const auto rows_short_of = [&](int64_t position) {
    return before.rows_in_peer_groups(before.peer_groups_before(position) + 1 - distance);
  };
  const bool by_rows = frame.unit == FrameUnit::Rows;
  if (!by_rows && begin == end) return {};
  if (stretch.previous_edit != nullptr) {
    inside.begin = by_rows ? begin - distance : rows_short_of(begin);
  }
  if (stretch.next_edit != nullptr) {
    inside.end = by_rows ? end + 1 - distance : rows_short_of(end - 1);
  }
  return inside;
}

}  // namespace frun
