#pragma once

#include <optional>

#include "core/operators/windows/argument_queue.hpp"

namespace frun {

/// States of one aggregate that stored rows enter and leave, and that are read in between. Under
/// DISTINCT, a state only hears of the first copy of a value that enters, and the last that leaves.
///
/// Work is queued, so that the accumulator gets it in batches.
///
/// Threads: owned by one partition.
class SlidingStates {
 public:
  /// Both must outlive this.
  SlidingStates(const WindowCall& call, const SortedShape& shape);
  SlidingStates(const SlidingStates&) = delete;
  SlidingStates& operator=(const SlidingStates&) = delete;

  /// The state of no rows.
  std::byte* create();
  /// The next `settle` destroys the state. What its rows take is only used again if they have left.
  void retire(std::byte* state) { retired_.push_back(state); }

  /// `row` must stay readable until the next `settle`.
  void add(std::byte* state, const std::byte* row, int64_t weight) {
    arguments_.push(state, row, weight);
    if (arguments_.full()) flush();
  }
  /// Asks for `count` results, at most a batch.
  void begin_results(size_t count);
  /// Makes what `state` holds now the next of them.
  void read(std::byte* state) { readings_.push_back({arguments_.size(), state}); }
  /// The column may point into the states until the next `settle`.
  Column end_results(RowMask& failed);

  /// Does all the queued work, and frees what is no longer used.
  void settle();
  /// Ignores the queued work.
  void destroy_retired();

 private:
  void flush();
  void keep_distinct_changes(ArgumentQueue::Update& update);

  Physical physical_;
  std::unique_ptr<Accumulator> accumulator_;
  ArgumentQueue arguments_;
  std::vector<Reading> readings_;
  std::vector<std::byte*> retired_;
  StateHeap heap_;
  uint64_t generation_ = 0;

  std::optional<ColumnBuilder> results_;
  size_t result_count_ = 0;
  RowMask valid_;
  RowMask failed_;

  /// For DISTINCT: how many copies of each value each state has.
  RowLayout value_layout_;
  std::optional<RowTable> copies_;
};

}  // namespace frun
