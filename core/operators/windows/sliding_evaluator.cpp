// Aggregates over frames that need all of a frame's values, such as MEDIAN and COUNT(DISTINCT): one
// state slides from frame to frame.
//
// A large group keeps two such states between steps, so that a step starts from the last frame
// and not from nothing. One follows a change at once, and the other when its old rows are done
// with.

#include <unordered_map>

#include "core/operators/windows/frames.hpp"
#include "core/operators/windows/sliding_states.hpp"

namespace frun {
namespace {

/// A group keeps its states while it has this many rows.
constexpr int64_t kRowsToKeepSliders = 64;

/// A state, and the positions of the rows in it.
struct Slider {
  std::byte* state;
  std::array<PositionRange, Frames::kMaxParts> parts{};
};

class SlidingEvaluator final : public CallEvaluator {
 public:
  SlidingEvaluator(const WindowCall& call, const SortedShape& shape)
      : frame_(shape.frame_of(call)), frames_(frame_), states_(call, shape) {}
  ~SlidingEvaluator() override {
    for (const auto& [group, sliders] : sliders_) {
      for (const Slider& slider : sliders) states_.retire(slider.state);
    }
    states_.destroy_retired();
  }

  Sharing sharing() const override { return frame_sharing(frame_); }

  void begin_change(const GroupChange& change) override {
    if (std::max(change.before.size(), change.after.size()) < kRowsToKeepSliders) return;
    const auto [entry, is_new] = sliders_.try_emplace(change.group);
    if (is_new) entry->second = {{{states_.create()}, {states_.create()}}};
    follow(entry->second[kAfter], change.edits);
    changed_.push_back({change.group, change.after, {change.edits.begin(), change.edits.end()}});
  }

  void find_affected(const GroupChange& change, const Stretch& stretch,
                     std::vector<PositionRange>& affected) override {
    const PositionRange steady =
        steady_frames(frame_, change.before, stretch, [](Edge /*edge*/) { return false; });
    append_outside(stretch.positions, steady, affected);
  }

  Column evaluate(const WindowRows& rows, RowMask& failed) override {
    frames_.find(rows);
    states_.begin_results(frames_.size());
    for (const WindowRows::Run& run : rows.runs) {
      const auto kept = sliders_.find(run.group);
      if (kept != sliders_.end()) {
        read_run(kept->second[static_cast<size_t>(rows.version)], run);
      } else {
        Slider slider{states_.create()};
        read_run(slider, run);
        retire(slider, run.start.rows());
      }
    }
    RowMask failed_frames;
    const Column results = states_.end_results(failed_frames);
    Column by_row = results_by_row(results, failed_frames, frames_.of_rows(), failed);
    states_.settle();
    return by_row;
  }

  void settle(std::span<IndexNode* const> /*old_nodes*/) override {
    for (const ChangedGroup& changed : changed_) {
      Sliders& sliders = sliders_.at(changed.group);
      follow(sliders[kBefore], changed.edits);
      if (changed.after.size() >= kRowsToKeepSliders) continue;
      for (const Slider& slider : sliders) retire(slider, changed.after);
      sliders_.erase(changed.group);
    }
    changed_.clear();
    states_.settle();
  }

 private:
  /// By Version.
  using Sliders = std::array<Slider, 2>;
  static constexpr auto kBefore = static_cast<size_t>(Version::Before);
  static constexpr auto kAfter = static_cast<size_t>(Version::After);

  struct ChangedGroup {
    const std::byte* group;
    OrderedRows after;
    std::vector<RowEdit> edits;
  };

  void add(const Slider& slider, RowCursor& cursor, PositionRange range, int64_t sign) {
    cursor.for_each(range, [&](const std::byte* row, int64_t copies) {
      states_.add(slider.state, row, sign * copies);
    });
  }

  void read_run(Slider& slider, const WindowRows::Run& run) {
    cursors_.assign(2 * frames_.parts(), run.start);
    for (auto [index, end] = frames_.of(run); index < end; ++index) {
      for (size_t part = 0; part < frames_.parts(); ++part) {
        const PositionRange to = frames_[index][part];
        const PositionRange from = std::exchange(slider.parts[part], to);
        for_each_outside(from, to,
                         [&](PositionRange left) { add(slider, cursors_[2 * part], left, -1); });
        for_each_outside(to, from, [&](PositionRange entered) {
          add(slider, cursors_[2 * part + 1], entered, 1);
        });
      }
      states_.read(slider.state);
    }
  }

  void retire(const Slider& slider, const OrderedRows& rows) {
    RowCursor cursor(rows);
    for (const PositionRange& part : slider.parts) add(slider, cursor, part, -1);
    states_.retire(slider.state);
  }

  /// Moves the slider to the next version of its group.
  void follow(Slider& slider, std::span<const RowEdit> edits) {
    for (PositionRange& part : slider.parts) {
      const PositionRange old = std::exchange(part, {});
      if (old.empty()) continue;
      int64_t begin = old.begin;
      int64_t size = old.size();
      for (const RowEdit& edit : edits) {
        if (edit.position >= old.end) break;
        // How many of the edit's copies come or go before the part, and within it.
        int64_t earlier = edit.position <= old.begin ? edit.copies : 0;
        if (edit.copies < 0) {
          earlier = std::max(earlier, std::min<int64_t>(edit.position - old.begin, 0));
        }
        const int64_t within =
            std::max(edit.copies, std::min<int64_t>(edit.position - old.end, 0)) - earlier;
        if (within != 0) states_.add(slider.state, edit.row, within);
        begin += earlier;
        size += within;
      }
      part = {begin, begin + size};
    }
  }

  Frame frame_;
  Frames frames_;
  SlidingStates states_;
  std::unordered_map<const std::byte*, Sliders> sliders_;
  std::vector<ChangedGroup> changed_;
  /// For each part: one for the rows that leave, and one for those that enter.
  std::vector<RowCursor> cursors_;
};

}  // namespace

std::unique_ptr<CallEvaluator> make_sliding_evaluator(const WindowCall& call,
                                                      const SortedShape& shape) {
  return std::make_unique<SlidingEvaluator>(call, shape);
}

}  // namespace frun
