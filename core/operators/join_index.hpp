#pragma once

#include "core/data/column_list.hpp"
#include "core/operators/exchange.hpp"
#include "core/operators/join_state.hpp"

namespace frun {

/// Stores one input for several joins, and passes its changes on. The joins run later in the step,
/// and only read it.
///
/// State: the input's rows, but for those with a NULL key; none once no join will look for them.
/// Cost:  O(rows in the change).
class JoinIndex final : public Operator {
 public:
  JoinIndex(const Node& node, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t partition, const Task& task) override;

  /// A join counts as a reader for as long as its other input can change. Not while tasks run.
  void add_reader() { ++readers_; }
  void remove_reader() { --readers_; }

  /// The rows are those of port 0.
  const JoinState& state(size_t partition) const { return partitions_[partition]; }

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override {
    return first_columns(sides_[0].keys.size());
  }
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  std::array<JoinSide, 2> sides_;
  RowLayout key_layout_;
  Exchange input_;
  std::vector<JoinState> partitions_;
  size_t readers_ = 0;
};

}  // namespace frun
