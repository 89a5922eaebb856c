// The window functions that only count rows: ranks, their shares, and NTILE.

#include "core/operators/windows/frames.hpp"
#include "core/operators/windows/ranks.hpp"

namespace frun {
namespace {

/// `make_counter(start)` gives a function of the positions and rows of one run, which it calls in
/// order.
template <class T, class MakeCounter>
Column count_along_runs(const WindowRows& rows, MakeCounter make_counter) {
  ColumnBuilder column(std::is_same_v<T, double> ? Physical::Double : Physical::Int64, rows.size());
  T* values = column.values<T>();
  for (const WindowRows::Run& run : rows.runs) {
    auto counter = make_counter(run.start);
    for (size_t i = run.begin; i < run.end; ++i) {
      values[i] = counter(rows.positions[i], rows.rows[i]);
    }
  }
  return column.finish(rows.size());
}

class RankEvaluator final : public CallEvaluator {
 public:
  explicit RankEvaluator(WindowKind kind) : kind_(kind) {}

  Sharing sharing() const override {
    return kind_ == WindowKind::RowNumber ? Sharing::None : Sharing::Peers;
  }

  void find_affected(const GroupChange& change, const Stretch& stretch,
                     std::vector<PositionRange>& affected) override {
    append_outside(stretch.positions, steady(change, stretch), affected);
  }

  Column evaluate(const WindowRows& rows, RowMask& /*failed*/) override {
    if (!is_share()) {
      return count_along_runs<int64_t>(rows, [&](const RowCursor& start) {
        return [ranks = RankCounter(kind_, start.rows())](int64_t position,
                                                          const std::byte* row) mutable {
          return ranks.next(position, row);
        };
      });
    }
    const Edge edge = kind_ == WindowKind::CumeDist ? Edge::End : Edge::Start;
    return count_along_runs<double>(rows, [&](const RowCursor& start) {
      const int64_t total =
          std::max<int64_t>(start.rows().size() - (edge == Edge::Start ? 1 : 0), 1);
      return
          [total, peers = EdgeCursor(start, edge)](int64_t position, const std::byte* row) mutable {
            return static_cast<double>(peers.next(position, row)) / static_cast<double>(total);
          };
    });
  }

 private:
  bool is_share() const {
    return kind_ == WindowKind::PercentRank || kind_ == WindowKind::CumeDist;
  }

  PositionRange steady(const GroupChange& change, const Stretch& stretch) const {
    if (!is_share()) return steady_ranks(kind_, change, stretch);
    if (change.before.size() != change.after.size()) return {};
    if (kind_ == WindowKind::PercentRank) return steady_ranks(WindowKind::Rank, change, stretch);
    if (stretch.shift != 0) return {};
    return rows_with_edge_inside(Frame(), Edge::End, change.before, stretch);
  }

  WindowKind kind_;
};

/// How NTILE divides some rows: the first tiles have one row more than the others.
class Tiling {
 public:
  Tiling(int64_t rows, int64_t tiles) : small_size_(rows / tiles), large_tiles_(rows % tiles) {}

  int64_t small_size() const { return small_size_; }
  int64_t rows_in_large_tiles() const { return rows_in(large_tiles_); }
  int64_t rows_in(int64_t tiles) const {
    return tiles * small_size_ + std::min(tiles, large_tiles_);
  }
  /// From 1.
  int64_t tile_of(int64_t position) const {
    return 1 + (position < rows_in_large_tiles() ? position / (small_size_ + 1)
                                                 : (position - large_tiles_) / small_size_);
  }

 private:
  int64_t small_size_;
  int64_t large_tiles_;
};

class TileEvaluator final : public CallEvaluator {
 public:
  explicit TileEvaluator(int64_t tiles) : tiles_(tiles) {}

  Sharing sharing() const override { return Sharing::None; }

  void find_affected(const GroupChange& change, const Stretch& stretch,
                     std::vector<PositionRange>& affected) override {
    if (stretch.shift == 0 && change.before.size() == change.after.size()) return;
    const Tiling before(change.before.size(), tiles_);
    const Tiling after(change.after.size(), tiles_);
    int64_t position = stretch.positions.begin;
    if (stretch.shift == 0 && before.small_size() == after.small_size()) {
      position =
          std::max(position, std::min(before.rows_in_large_tiles(), after.rows_in_large_tiles()));
    }
    while (position < stretch.positions.end) {
      const int64_t old_tile = before.tile_of(position);
      const int64_t new_tile = after.tile_of(position + stretch.shift);
      const int64_t end =
          std::min({before.rows_in(old_tile), after.rows_in(new_tile) - stretch.shift,
                    stretch.positions.end});
      if (old_tile != new_tile) affected.push_back({position, end});
      position = end;
    }
  }

  Column evaluate(const WindowRows& rows, RowMask& /*failed*/) override {
    return count_along_runs<int64_t>(rows, [&](const RowCursor& start) {
      return [tiling = Tiling(start.rows().size(), tiles_)](
                 int64_t position, const std::byte* /*row*/) { return tiling.tile_of(position); };
    });
  }

 private:
  int64_t tiles_;
};

}  // namespace

std::unique_ptr<CallEvaluator> make_rank_evaluator(const WindowCall& call) {
  return std::make_unique<RankEvaluator>(call.kind);
}

std::unique_ptr<CallEvaluator> make_tile_evaluator(const WindowCall& call) {
  return std::make_unique<TileEvaluator>(call.number);
}

}  // namespace frun
