#pragma once

#include <map>

#include "core/operators/exchange.hpp"
#include "core/plan/node.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// Thrown from inside a recursion that shows no sign of ending. The message says how that shows.
class NoConvergence : public RunError {
 public:
  using RunError::RunError;
};

/// Closes the loop of a recursion X(i + 1) = body(X(i)), with X(0) empty.
///
/// Inside the loop each row ends with the iteration from which it counts, so state holds the whole
/// sequence as its differences, and a step changes only the part of it that differs (McSherry and
/// others, "Differential Dataflow", 2013). That is right under deletes in cyclic data, because a
/// row can only be supported by rows of earlier iterations.
///
/// The first round collects the body's changes. The second releases only those of the earliest
/// iteration, both to the consumers and, one iteration later, to the body. Changes for later
/// iterations wait, as they are provisional: released early, two rows that support each other
/// would push each other to later iterations for ever.
///
/// A loop that is append-only is not `iterated`. Its rows have no such column, as nothing is ever
/// taken back: a step goes on from the last one's result, and finds each new row once.
///
/// State: none between steps.
class Recursion final : public Operator {
 public:
  static constexpr int64_t kMaxIterations = 1'000'000;

  /// `feedback` stands for X in the body, and must outlive the operator.
  Recursion(const Node& node, Operator& feedback, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 2; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t partition, const Task& task) override;

 private:
  struct Partition {
    /// The weight of each waiting row, by its columns and any iteration.
    RowTable weights;
    std::map<int64_t, std::vector<RowId>> by_iteration;
  };

  Column next_iteration() const { return Column::constant(Physical::Int64, releasing_ + 1); }
  void collect(Partition& partition, const Batch& batch) const;
  void release(Partition& partition, const Task& task);

  std::vector<size_t> columns_;
  bool iterated_;
  RowLayout layout_;
  Operator& feedback_;
  Exchange exchange_;
  std::vector<Partition> partitions_;
  /// -1 between steps.
  int64_t releasing_ = -1;
};

}  // namespace frun
