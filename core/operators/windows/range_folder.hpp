#pragma once

#include "core/operators/windows/argument_queue.hpp"
#include "core/state/ordered_rows.hpp"

namespace frun {

/// Folds ranges of stored rows into states of an aggregate that can be merged.
///
/// A node of the index keeps the state of all rows below it, from when that is first needed. Work
/// is queued, so that the accumulator gets it in batches; the effect is as if it was done in order.
///
/// Cost:    O(log n) for a range of any length, amortized.
/// Threads: owned by one partition.
class RangeFolder {
 public:
  /// Both must outlive this.
  RangeFolder(const WindowCall& call, const SortedShape& shape);

  size_t state_size() const { return accumulator_->state_size(); }

  /// Adds the rows in `range` to `state`, which must not have been merged into another yet.
  /// They are those of `cursor`, which best stands near the range.
  void add(std::byte* state, PositionRange range, RowCursor& cursor);
  void merge(std::byte* into, std::byte* from) {
    into_.push_back(into);
    from_.push_back(from);
    if (into_.size() == kBatchRows) flush();
  }
  /// Does all the queued work.
  void flush();
  /// The column may point into the states.
  Column finish(std::span<std::byte* const> states, RowMask& failed);
  void destroy(std::span<std::byte* const> states);
  /// Destroys what it keeps in `nodes`.
  void forget(std::span<IndexNode* const> nodes);

 private:
  void add_row(std::byte* state, const std::byte* row, int64_t copies) {
    arguments_.push(state, row, copies);
    if (arguments_.full()) flush();
  }
  /// The link that leads to this folder's summary of `node`, or else the last, which is null.
  NodeSummary*& summary_link(IndexNode* node) const;
  std::byte* state_of(IndexNode* node);

  const IndexFormat& format_;
  std::unique_ptr<Accumulator> accumulator_;
  ArgumentQueue arguments_;
  std::vector<std::byte*> into_;
  std::vector<std::byte*> from_;
  StateHeap heap_;
  uint64_t generation_ = 0;
};

}  // namespace frun
