#pragma once

#include <deque>

#include "core/operators/windows/sorted_groups.hpp"
#include "core/operators/windows/sorted_operator.hpp"

namespace frun {

/// The rows of each group whose rank lies in a range: LIMIT and OFFSET, or a filter on a rank.
///
/// A step compares the range's positions before and after it. Rows that stay within the range are
/// emitted again only if their rank is a column, and has changed.
///
/// Where the input is append-only, rows past the range are forgotten, and a new one is dropped
/// after one comparison with the last that is kept. With a single group, the task that pushes a
/// batch does that, and sends on only the batch's own first rows.
///
/// State: the rows up to the range's end if the input is append-only, else all rows.
/// Cost:  O(log n) for each row in the change, and O(1) for each in the output.
class TopN final : public SortedOperator {
 public:
  /// `node` must outlive the operator.
  TopN(const Node& node, Expiry expiry, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  class Output;

  /// The rows of `batch` that can enter the only group's range.
  RowMask candidates(const Batch& batch) const;
  /// Moves to the front, and gives, those of `inserts` that can be in range even among themselves.
  std::span<RowChange> shortlist(std::span<RowChange> inserts) const;
  PositionRange in_range(const OrderedRows& rows) const;
  void emit_change(SortedGroups::Group& group, const GroupChange& change, Output& output) const;
  /// Forgets the rows past the range, and sets the cutoff.
  void trim(SortedGroups& groups, SortedGroups::Group& group, OrderedRows rows);

  const TopNNode& top_;
  /// The ranks before the range, and up to its end.
  int64_t skipped_ranks_;
  int64_t last_rank_;
  bool forgets_;
  Admission admission_;
  std::deque<SortedGroups> partitions_;
  /// Where rows are forgotten and there are no keys: the only group, once its range is full.
  const SortedGroups::Group* full_group_ = nullptr;
};

}  // namespace frun
