// The window functions that give another row's value. Each picks row number n of a frame, counted
// from one of its edges: LAG counts back through all earlier rows, and LEAD on through later ones.

#include "core/operators/windows/frames.hpp"

namespace frun {
namespace {

Frame frame_to_pick_from(const WindowCall& call, const SortedShape& shape) {
  if (call.kind != WindowKind::Lag && call.kind != WindowKind::Lead) return shape.frame_of(call);
  if (call.number == 0) return {FrameUnit::Rows, {}, {}};
  if (call.kind == WindowKind::Lag) return {FrameUnit::Rows, {.unbounded = true}, {.offset = -1}};
  return {FrameUnit::Rows, {.offset = 1}, {.unbounded = true}};
}

/// Whether rows that `call` skips can come and go without changing what any other row picks.
bool ignores_skipped_rows(const WindowCall& call) {
  const auto counts_rows = [&](const FrameBound& bound) {
    return call.frame.unit != FrameUnit::Range && bound.offset != 0;
  };
  return call.ignore_nulls && !counts_rows(call.frame.start) && !counts_rows(call.frame.end);
}

/// Picks from frames whose edges move forward.
class RowPicker {
 public:
  /// `start` best stands near the first frame.
  RowPicker(const RowCursor& start, Tally tally, Edge from, int64_t number)
      : begins_(start.counting(tally)),
        ends_(begins_),
        picks_(begins_),
        from_(from),
        number_(number) {}

  /// Null if the frame has too few rows.
  const std::byte* pick(std::span<const PositionRange> parts) {
    int64_t wanted = number_;
    for (size_t i = 0; i < parts.size(); ++i) {
      const PositionRange& part = parts[from_ == Edge::Start ? i : parts.size() - 1 - i];
      const PositionRange counts{begins_.count_before(part.begin), ends_.count_before(part.end)};
      if (counts.size() >= wanted) {
        if (!picks_.is_placed()) picks_ = from_ == Edge::Start ? begins_ : ends_;
        return picks_.seek_counted(from_ == Edge::Start ? counts.begin + wanted - 1
                                                        : counts.end - wanted);
      }
      wanted -= counts.size();
    }
    return nullptr;
  }
  const std::byte* pick(PositionRange frame) { return pick({&frame, 1}); }
  /// Those of all copies of the last row that was picked.
  PositionRange positions() const { return picks_.positions(); }

 private:
  RowCursor begins_;
  RowCursor ends_;
  RowCursor picks_;
  Edge from_;
  int64_t number_;
};

/// The first `size` rows of `values`, but those of `fallback` in `missing`.
Column with_fallback(const Column& values, const Column& fallback, const RowMask& missing,
                     size_t size) {
  ColumnBuilder column(values.physical(), size);
  with_physical(values.physical(), [&]<class T>() {
    T* to = column.values<T>();
    std::copy_n(values.values<T>(), size, to);
    missing.for_each([&, from = fallback.view<T>()](size_t row) { to[row] = from[row]; });
  });
  column.set_valid((values.valid() & ~missing) | (fallback.valid() & missing));
  return column.finish(size);
}

class ValueEvaluator final : public CallEvaluator {
 public:
  ValueEvaluator(const WindowCall& call, const SortedShape& shape)
      : call_(call),
        shape_(shape),
        frame_(frame_to_pick_from(call, shape)),
        frames_(frame_),
        tally_(shape.tally_of(call)),
        from_(call.kind == WindowKind::Lag || call.kind == WindowKind::LastValue ? Edge::End
                                                                                 : Edge::Start),
        number_(std::max<int64_t>(call.number, 1)) {}

  Sharing sharing() const override { return frame_sharing(frame_); }

  void begin_change(const GroupChange& change) override {
    const auto is_skipped = [&](const RowEdit& edit) {
      return !shape_.format().includes(tally_, edit.row);
    };
    is_unaffected_ = ignores_skipped_rows(call_) && std::ranges::all_of(change.edits, is_skipped);
  }

  void find_affected(const GroupChange& change, const Stretch& stretch,
                     std::vector<PositionRange>& affected) override {
    if (is_unaffected_) return;
    const PositionRange steady = steady_frames(frame_, change.before, stretch, [&](Edge edge) {
      return edge == from_ && picks_same_beyond(change, stretch);
    });
    for_each_outside(stretch.positions, steady, [&](PositionRange part) {
      append_outside(part, rows_that_pick_inside(change.before, stretch), affected);
    });
  }

  Column evaluate(const WindowRows& rows, RowMask& /*failed*/) override {
    frames_.find(rows);
    picked_.resize(rows.size());
    RowMask missing;
    for (const WindowRows::Run& run : rows.runs) {
      RowPicker picker(run.start, tally_, from_, number_);
      for (size_t i = run.begin; i < run.end; ++i) {
        const std::byte* row = picker.pick(frames_[frames_.of_rows()[i]]);
        if (row == nullptr) missing.set(i);
        picked_[i] = row != nullptr ? row : rows.rows[i];
      }
    }
    Column values = shape_.decode(call_.args[0], picked_);
    if (missing.none()) return values;
    const Column fallback = call_.args.size() > 1 ? shape_.decode(call_.args[1], rows.rows)
                                                  : Column::constant(values.physical(), {});
    return with_fallback(values, fallback, missing, rows.size());
  }

 private:
  /// Whether the rows between the stretch and the edge that is counted from hold the same pick.
  bool picks_same_beyond(const GroupChange& change, const Stretch& stretch) const {
    const auto pick = [&](Version version) {
      return RowPicker(RowCursor(change.rows(version)), tally_, from_, number_)
          .pick(beyond(change, version, stretch, from_));
    };
    const std::array rows{pick(Version::Before), pick(Version::After)};
    if (rows[0] == nullptr || rows[1] == nullptr) return rows[0] == rows[1] && number_ == 1;
    const Column values = shape_.decode(call_.args[0], rows);
    return values.value(0) == values.value(1);
  }

  /// The rows whose count starts within the stretch, and cannot leave it.
  PositionRange rows_that_pick_inside(const OrderedRows& before, Stretch stretch) const {
    if (frame_.exclusion != FrameExclusion::None) return {};
    // The count ends at this row at the latest, which thus hides what lies beyond, as an edit does.
    RowPicker picker(RowCursor(before), tally_, from_ == Edge::Start ? Edge::End : Edge::Start,
                     number_);
    const std::byte* last = picker.pick(stretch.positions);
    if (last == nullptr) return {};
    if (from_ == Edge::Start) {
      stretch.positions.end = std::max(picker.positions().begin, stretch.positions.begin);
      stretch.next_edit = last;
    } else {
      stretch.positions.begin = std::min(picker.positions().end, stretch.positions.end);
      stretch.previous_edit = last;
    }
    return rows_with_edge_inside(frame_, from_, before, stretch);
  }

  const WindowCall& call_;
  const SortedShape& shape_;
  Frame frame_;
  Frames frames_;
  Tally tally_;
  Edge from_;
  int64_t number_;
  /// The current change affects no row that stays.
  bool is_unaffected_ = false;
  std::vector<const std::byte*> picked_;
};

}  // namespace

std::unique_ptr<CallEvaluator> make_value_evaluator(const WindowCall& call,
                                                    const SortedShape& shape) {
  return std::make_unique<ValueEvaluator>(call, shape);
}

}  // namespace frun
