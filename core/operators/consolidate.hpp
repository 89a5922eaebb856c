#pragma once

#include "core/data/row_order.hpp"
#include "core/operators/exchange.hpp"
#include "core/state/row_layout.hpp"

namespace frun {

/// The order in which a consumer wants each step's changes.
struct ChangeOrder {
  std::vector<size_t> key;
  /// Steps of any size are sorted.
  bool sorts_all = false;
  /// The name of a view whose `key` must be unique. In steps of any size, a key's delete and insert
  /// are then adjacent and in one batch.
  std::optional<std::string> pairs_of;

  bool operator<(const ChangeOrder& other) const {
    return std::tie(key, sorts_all, pairs_of) <
           std::tie(other.key, other.sorts_all, other.pairs_of);
  }
};

/// Gives a view's step its public form: equal rows merged, and cancelled ones gone. Up to
/// kMaxSortedChanges changes are sorted by key, then deletes before inserts, then the other
/// columns. A larger step lists its deletes, then its inserts, unless the ChangeOrder asks for
/// more. The order is that of the tasks that emit them.
///
/// State: none between steps.
class Consolidate final : public Operator {
 public:
  static constexpr size_t kMaxSortedChanges = 4096;

  Consolidate(const Schema& schema, ChangeOrder order, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 2; }
  Work plan_round(size_t round) override;
  /// Throws RunError if it is to pair, and the step inserts a key twice.
  void run(size_t round, size_t index, const Task& task) override;

 private:
  /// One partition's part of a step. Each batch has one sign.
  struct Merged {
    std::vector<Batch> deletes;
    std::vector<Batch> inserts;
    /// Only where it pairs: every row, with the deletes' batches numbered before the inserts'.
    std::vector<RowRef> paired;
  };

  void merge_equal_rows(size_t partition);
  void pair_changes(Merged& changes) const;
  void emit_sorted(const Task& task);
  void emit_rows(std::span<const Batch> batches, std::span<const RowRef> rows,
                 const Task& task) const;

  std::vector<size_t> columns_;
  ChangeOrder order_;
  Schema key_schema_;
  RowLayout layout_;
  RowLayout key_layout_;
  Exchange exchange_;
  std::vector<Merged> partitions_;
  /// What the second round emits, unless that goes by the partitions' pairs.
  std::vector<Batch> merged_;
  bool sorting_ = false;
};

}  // namespace frun
