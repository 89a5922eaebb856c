#pragma once

#include "core/operators/exchange.hpp"
#include "core/state/row_layout.hpp"

namespace frun {

/// Gives a view's step its public form: equal rows merged, and cancelled ones gone. Up to
/// kMaxSortedChanges changes are sorted by key, then deletes before inserts, then the other
/// columns. A larger step lists its deletes, then its inserts. The order is that of the tasks that
/// emit them.
///
/// State: none between steps.
class Consolidate final : public Operator {
 public:
  static constexpr size_t kMaxSortedChanges = 4096;

  Consolidate(const Schema& schema, std::vector<size_t> key, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 2; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t index, const Task& task) override;

 private:
  void merge_equal_rows(size_t partition, const Task& task);
  void emit_sorted(const Task& task);

  std::vector<size_t> columns_;
  std::vector<size_t> key_;
  RowLayout layout_;
  Exchange exchange_;
  Mailbox<Batch> deletes_;
  Mailbox<Batch> inserts_;
  /// What the second round emits.
  std::vector<Batch> merged_;
  bool sorting_ = false;
};

}  // namespace frun
