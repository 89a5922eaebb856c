#pragma once

#include "core/operators/exchange.hpp"
#include "core/operators/time/expiry.hpp"
#include "core/plan/node.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// Incremental INTERSECT and EXCEPT, with or without ALL. NULLs compare equal.
///
/// A row that the two inputs hold l and r times is put out f(l, r) times, so a change to either
/// count is emitted with the weight f(after) - f(before).
///
/// State: two counts for each distinct row.
/// Cost:  O(rows in the change).
class SetOperation final : public Operator {
 public:
  SetOperation(const Node& node, Expiry expiry, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override { return columns_; }
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  void apply(size_t port, Batch batch, RowTable& rows, const Task& task) const;

  SetKind kind_;
  std::vector<size_t> columns_;
  RowLayout layout_;
  Expiry expiry_;
  std::array<Exchange, 2> inputs_;
  std::vector<RowTable> partitions_;
};

}  // namespace frun
