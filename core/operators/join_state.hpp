#pragma once

#include <array>

#include "core/data/batch.hpp"
#include "core/plan/node.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// What is fixed about one input of a join.
struct JoinSide {
  JoinSide(const Node& join, size_t port);

  /// The input's key columns, in the order of the join's keys.
  std::vector<size_t> keys;
  /// The other columns. Only these are stored with each row, since its key is that of any row
  /// that finds it.
  std::vector<size_t> values;
  bool append_only;
  /// Its rows are put out, padded with NULLs, while they have no match.
  bool preserved;
  /// Encodes `values`, then for a side that can delete, the id of the row's key.
  RowLayout layout;
};

/// The payload of a key: the first of each side's rows that have it.
struct JoinChains {
  std::array<RowId, 2> heads;
};

/// The payload of a row.
struct JoinRow {
  int64_t weight;
  RowId next;
  RowId previous;
  /// Only on a preserved side: the total weight of the rows that it matches.
  int64_t& matches() { return *reinterpret_cast<int64_t*>(this + 1); }
};

/// One partition's rows of both inputs of a join.
///
/// The sides share one table of keys, so a single probe finds both where to store a row and what
/// it matches. Each key leads to a linked list of rows for each side. A side that can delete also
/// indexes its rows by all their values, so a delete is O(1) even under a hot key; one that cannot
/// just appends them.
class JoinState {
 public:
  /// The arguments must outlive the state.
  JoinState(const RowLayout& key_layout, const std::array<JoinSide, 2>& sides);

  void begin_step();

  RowTable& keys() { return keys_; }
  const RowTable& rows(size_t port) const { return rows_[port]; }
  JoinRow& row(size_t port, RowId id) const {
    return *reinterpret_cast<JoinRow*>(rows_[port].entry(id));
  }

  /// Adds a change to one side. `keys` has an entry for each row, and on a preserved side
  /// `matches` has a count for each.
  void store(size_t port, const Batch& batch, const Lookup& keys, const int64_t* matches);
  /// Frees the rows of one side, which nothing will look for again.
  void forget(size_t port);

 private:
  RowTable empty_rows(size_t port) const;
  void unlink(size_t port, const JoinRow& removed, JoinChains& chains);

  const std::array<JoinSide, 2>* sides_;
  RowTable keys_;
  std::array<RowTable, 2> rows_;
  std::array<bool, 2> forgotten_{};
};

}  // namespace frun
