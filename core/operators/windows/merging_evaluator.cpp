// Aggregates over frames, from states that can be merged. No row is ever taken out of a state, so
// MIN and MAX cost what SUM does.
//
// Frames that all reach one position, the pivot, form a block. Each is the rows before the pivot
// merged with those after it, and both halves are running totals, outward from the pivot.

#include "core/operators/windows/frames.hpp"
#include "core/operators/windows/range_folder.hpp"

namespace frun {
namespace {

class MergingEvaluator final : public CallEvaluator {
 public:
  MergingEvaluator(const WindowCall& call, const SortedShape& shape)
      : frame_(shape.frame_of(call)), frames_(frame_), folder_(call, shape) {}

  Sharing sharing() const override { return frame_sharing(frame_); }

  void find_affected(const GroupChange& change, const Stretch& stretch,
                     std::vector<PositionRange>& affected) override {
    const PositionRange steady = steady_frames(frame_, change.before, stretch, [&](Edge edge) {
      return same_beyond(change, stretch, edge);
    });
    append_outside(stretch.positions, steady, affected);
  }

  Column evaluate(const WindowRows& rows, RowMask& failed) override {
    frames_.find(rows);
    const size_t count = frames_.size();
    // For each part, two halves of each frame. The very first ones end up as the results.
    make_states(2 * count * frames_.parts());
    for (size_t part = 0; part < frames_.parts(); ++part) {
      for (const WindowRows::Run& run : rows.runs) fold_run(run, part);
      for (size_t i = 0; part > 0 && i < count; ++i) {
        folder_.merge(states_[i], states_[2 * count * part + i]);
      }
    }
    RowMask failed_frames;
    const Column results = folder_.finish({states_.data(), count}, failed_frames);
    Column by_row = results_by_row(results, failed_frames, frames_.of_rows(), failed);
    folder_.destroy(states_);
    return by_row;
  }

  void settle(std::span<IndexNode* const> old_nodes) override { folder_.forget(old_nodes); }

 private:
  void make_states(size_t count) {
    const size_t size = folder_.state_size();
    memory_.resize(std::max(memory_.size(), count * size));
    std::memset(memory_.data(), 0, count * size);
    states_.resize(count);
    for (size_t i = 0; i < count; ++i) states_[i] = memory_.data() + i * size;
  }

  void fold_run(const WindowRows::Run& run, size_t part) {
    std::byte* const* results = &states_[2 * frames_.size() * part];
    const auto range = [&](size_t i) { return frames_[i][part]; };
    RowCursor trailing = run.start;
    RowCursor leading = run.start;
    for (auto [first, run_end] = frames_.of(run); first < run_end;) {
      const int64_t begin = range(first).begin;
      int64_t pivot = range(first).end;
      size_t end = first + 1;
      while (end < run_end && range(end).begin <= pivot) ++end;

      // Frames that all begin together have only the later half.
      const bool halved = range(end - 1).begin != begin;
      if (!halved) pivot = begin;
      for (size_t i = first; halved && i < end; ++i) {
        folder_.add(results[i], {range(i).begin, i + 1 < end ? range(i + 1).begin : pivot},
                    trailing);
      }
      for (size_t i = end - 1; halved && i > first; --i) folder_.merge(results[i - 1], results[i]);

      std::byte* const* later = halved ? results + frames_.size() : results;
      for (size_t i = first; i < end; ++i) {
        folder_.add(later[i], {i == first ? pivot : range(i - 1).end, range(i).end}, leading);
        if (i > first) folder_.merge(later[i], later[i - 1]);
        if (i > first && halved) folder_.merge(results[i], later[i]);
      }
      first = end;
    }
  }

  /// States with equal bytes are equal. The reverse need not hold, which only costs time.
  bool same_beyond(const GroupChange& change, const Stretch& stretch, Edge edge) {
    make_states(2);
    for (const Version version : {Version::Before, Version::After}) {
      RowCursor cursor(change.rows(version));
      folder_.add(states_[static_cast<size_t>(version)], beyond(change, version, stretch, edge),
                  cursor);
    }
    folder_.flush();
    const bool same = std::memcmp(states_[0], states_[1], folder_.state_size()) == 0;
    folder_.destroy(states_);
    return same;
  }

  Frame frame_;
  Frames frames_;
  RangeFolder folder_;
  std::vector<std::byte> memory_;
  std::vector<std::byte*> states_;
};

}  // namespace

std::unique_ptr<CallEvaluator> make_merging_evaluator(const WindowCall& call,
                                                      const SortedShape& shape) {
  return std::make_unique<MergingEvaluator>(call, shape);
}

}  // namespace frun
