#pragma once

#include "core/data/column_list.hpp"
#include "core/operators/exchange.hpp"
#include "core/operators/join_index.hpp"
#include "core/operators/time/expiry.hpp"

namespace frun {

/// Incremental inner and outer joins. With changes dA and dB, it emits
///
///     dA * B + (A + dA) * dB
///
/// by applying one batch at a time: match it against the other side, then store it. A row of a
/// preserved side keeps the total weight of its matches, and is padded with NULLs while that is
/// zero. Without keys, every row meets every other, on one partition.
///
/// Once an input has closed, the other side's rows are matched and dropped, not stored. So are
/// those that are behind their horizon already.
///
/// An input may be a JoinIndex, which already holds A + dA. Its change is then matched first.
///
/// State: the rows of both inputs, but for those with a NULL key, which match nothing, and
///        those that a waterline has put out of reach.
/// Cost:  O(rows in the change + pairs with equal keys).
class Join final : public Operator {
 public:
  /// `inputs` are the operators of the node's inputs. They and `node` must outlive this one's runs.
  Join(const Node& node, std::span<Operator* const> inputs, std::array<Expiry, 2> expiries,
       size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t partition, const Task& task) override;
  void close(size_t port) override { closed_[port] = true; }

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override {
    return first_columns(sides_[0].keys.size());
  }
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  class Probe;
  struct RowPairs;

  /// Where to find a column of a pair of rows.
  struct ColumnSource {
    size_t port;
    /// Its number in that input.
    size_t column;
    bool is_key;
    /// Its number among the keys, or else among the stored values.
    size_t index;
    Physical physical;
  };

  ColumnSource source_of(size_t column) const;
  size_t first_port(size_t partition) const;
  /// Gives how many rows it stored.
  size_t apply_waiting(size_t port, size_t partition, const Task& task);
  void apply(size_t port, size_t partition, const Batch& batch, bool stores, const Task& task);
  /// Emits rows of one side, with NULLs for the other.
  void emit_padded(size_t port, const Batch& rows, const Task& task) const;

  const Node& node_;
  std::array<JoinSide, 2> sides_;
  RowLayout key_layout_;
  std::vector<ColumnSource> output_;
  /// The condition, over only the columns that it reads.
  std::vector<ExprPtr> conjuncts_;
  std::vector<ColumnSource> condition_columns_;
  Schema condition_schema_;
  std::array<Expiry, 2> expiries_;
  std::array<Exchange, 2> inputs_;
  std::vector<JoinState> partitions_;
  /// For a side that is stored elsewhere, until the other has no more to look up.
  std::array<JoinIndex*, 2> indexes_{};
  std::array<bool, 2> closed_{};
};

}  // namespace frun
