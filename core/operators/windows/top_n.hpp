#pragma once

#include <deque>

#include "core/operators/time/expiry.hpp"
#include "core/operators/windows/sorted_groups.hpp"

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
class TopN final : public Operator {
 public:
  /// `node` must outlive the operator.
  TopN(const Node& node, Expiry expiry, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t /*round*/) override {
    expiry_.plan();
    return exchange_.work();
  }
  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override { return shape_.keys(); }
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
  void trim(SortedGroups& groups, SortedGroups::Group& group, OrderedRows rows) const;

  const TopNNode& top_;
  SortedShape shape_;
  /// The ranks before the range, and up to its end.
  int64_t skipped_ranks_;
  int64_t last_rank_;
  bool forgets_;
  Admission admission_;
  Expiry expiry_;
  Exchange exchange_;
  std::deque<SortedGroups> partitions_;
  /// That of the only group, where there are no keys.
  const std::byte* sole_cutoff_ = nullptr;
};

}  // namespace frun
