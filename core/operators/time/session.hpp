#pragma once

#include <deque>

#include "core/operators/windows/sorted_groups.hpp"
#include "core/operators/windows/sorted_operator.hpp"

namespace frun {

/// SESSION: each row, with the start and the end of its session.
///
/// Around each row that came or went, a step finds the sessions in both versions of the group. A
/// session whose ends have moved is emitted again whole. Of any other, only the changed rows are.
///
/// State: every row, in an ordered index, until the waterline passes its session's end.
/// Cost:  O(log n) for each gap's length of the sessions that change, plus the output.
class SessionWindows final : public SortedOperator {
 public:
  SessionWindows(const Node& node, Expiry expiry, size_t partitions);

  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  class Output;
  /// The times of a session's first and last rows.
  struct Session {
    Tick first;
    Tick last;

    auto operator<=>(const Session&) const = default;
  };

  Tick time_at(const OrderedRows& rows, int64_t position) const;
  int64_t count_before(const OrderedRows& rows, Tick time) const;
  /// The session of the row at `position`.
  Session session_at(const OrderedRows& rows, int64_t position) const;
  /// The sessions that have a row less than the gap from any of `edits`, in order.
  std::vector<Session> sessions_near(const OrderedRows& rows, std::span<const RowEdit> edits) const;
  void emit_change(const GroupChange& change, Output& output) const;
  size_t sweep(SortedGroups& groups) const;

  int64_t gap_;
  std::deque<SortedGroups> partitions_;
};

}  // namespace frun
