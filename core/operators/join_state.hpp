#pragma once

#include <array>

#include "core/operators/operator.hpp"
#include "core/plan/node.hpp"
#include "core/state/row_chains.hpp"

namespace frun {

/// What is fixed about one input of a join.
struct JoinSide {
  JoinSide(const Node& join, size_t port);
  JoinSide(const Node& input, std::vector<size_t> key_columns, bool is_preserved);

  /// Where a column of the input is in saved rows, which have the keys and then the values.
  size_t listed_position(size_t column) const;

  /// The input's key columns, in the order of the join's keys.
  std::vector<size_t> keys;
  /// The other columns. Only these are stored with each row, since its key is that of any row
  /// that finds it.
  std::vector<size_t> values;
  /// Its rows are put out, padded with NULLs, while they have no match. Each is annotated with the
  /// total weight of its matches.
  bool preserved;
  RowChains::Shape shape;
};

/// One partition's rows of both inputs of a join. The sides share one table of keys, so a single
/// probe finds both where to store a row and what it matches.
class JoinState {
 public:
  /// The arguments must outlive the state.
  JoinState(const RowLayout& key_layout, const std::array<JoinSide, 2>& sides);

  void reclaim(uint64_t step);

  RowTable& keys() { return keys_; }
  const RowTable& keys() const { return keys_; }
  const RowChains& rows(size_t port) const { return rows_[port]; }

  /// Adds a change to one side. `keys` has an entry for each row, and on a preserved side
  /// `matches` has a count for each.
  void store(size_t port, const Batch& batch, const Lookup& keys, const int64_t* matches);
  /// Frees the rows of one side, which nothing will look for again.
  void forget(size_t port);
  /// Frees the rows of one side whose `column` is before `bound`. Gives how much it left to read.
  size_t sweep(size_t port, size_t column, Tick bound);

  /// As RowChains::list and RowChains::add_listed. The part is the port.
  void save(size_t port, StateWriter write) const;
  void restore(size_t port, const Batch& rows);

 private:
  RowChains empty_rows(size_t port) const;

  const std::array<JoinSide, 2>* sides_;
  RowTable keys_;
  std::array<RowChains, 2> rows_;
  std::array<bool, 2> forgotten_{};
};

}  // namespace frun
