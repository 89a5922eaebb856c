#pragma once

#include "core/functions/aggregates/accumulator.hpp"
#include "core/operators/windows/sorted_shape.hpp"

namespace frun {

/// Stored rows that wait to be added to states of an aggregate, so that it takes them as a batch.
class ArgumentQueue {
 public:
  /// What Accumulator::update takes.
  struct Update {
    GroupStates states;
    std::vector<Column> args;
    RowMask rows;
    Column weights;
  };

  /// Both must outlive this.
  ArgumentQueue(const WindowCall& call, const SortedShape& shape) : call_(call), shape_(shape) {}

  size_t size() const { return rows_.size(); }
  bool full() const { return size() == kBatchRows; }
  void push(std::byte* state, const std::byte* row, int64_t weight) {
    states_.push_back(state);
    rows_.push_back(row);
    weights_.push_back(weight);
  }
  /// Valid until the queue changes.
  Update decode() const;
  void clear();

 private:
  const WindowCall& call_;
  const SortedShape& shape_;
  std::vector<std::byte*> states_;
  std::vector<const std::byte*> rows_;
  std::vector<int64_t> weights_;
};

/// Gives each row the result of its frame, from a column with one for each frame; `failed` gains
/// the rows of `failed_frames`. The result does not point into any state.
Column results_by_row(const Column& results, const RowMask& failed_frames,
                      std::span<const RowIndex> frames, RowMask& failed);

}  // namespace frun
