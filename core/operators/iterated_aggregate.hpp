#pragma once

#include "core/data/column_list.hpp"
#include "core/operators/exchange.hpp"
#include "core/operators/group_accumulators.hpp"
#include "core/state/row_chains.hpp"

namespace frun {

/// GROUP BY or DISTINCT inside a recursion. Each row, in and out, ends with the iteration from
/// which it counts, so a group has a history: a row for each iteration, given as its changes.
///
/// A change at iteration i can alter that history from i on. It is replayed from the group's stored
/// rows twice, before the change to retract it, and after to insert it.
///
/// State: every input row with its iteration.
/// Cost:  O(rows stored for the groups that change); for DISTINCT, O(1) for a row that
///        comes after all of its group.
class IteratedAggregate final : public Operator {
 public:
  /// `node` must outlive the operator.
  IteratedAggregate(const Node& node, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t /*round*/) override { return exchange_.work(); }
  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override {
    return first_columns(aggregate_.keys.size());
  }
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  class Replay;

  struct Partition {
    RowTable groups;
    /// Annotated with their iterations.
    RowChains rows;
    /// Holds the strings of one step's results.
    StateHeap results;
    uint64_t results_step = 0;
  };

  /// Marks the groups that change, each with its first iteration to do so.
  std::vector<RowId> touch_groups(Partition& partition, const Exchange::Parcels& parcels) const;
  void store(Partition& partition, const Batch& batch) const;

  const AggregateNode& aggregate_;
  size_t input_width_;
  /// The columns that are stored with each row: those that calls read, and the iteration.
  std::vector<size_t> values_;
  RowLayout key_layout_;
  RowChains::Shape shape_;
  GroupAccumulators accumulators_;
  /// Moves the iteration from after the keys to the end.
  std::vector<size_t> output_columns_;
  Exchange exchange_;
  std::vector<Partition> partitions_;
};

}  // namespace frun
