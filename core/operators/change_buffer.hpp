#pragma once

#include "core/operators/exchange.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// Holds changes back over many steps, and then emits their sum in one.
///
/// State: a count for each distinct row that is held.
/// Cost:  O(rows in the change), and O(rows held) in the step that emits them.
class ChangeBuffer final : public Operator {
 public:
  static constexpr size_t kNoLimit = ~size_t{0};

  /// With `keeps_order`, no rows are merged, and they leave in the order in which they came.
  ChangeBuffer(const Schema& schema, bool keeps_order, size_t partitions);

  /// Before each step: it emits all that it holds if the step leaves it with so many rows.
  void set_limit(size_t rows) { limit_ = rows; }
  size_t size() const;

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 2; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override { return keys_; }
  void restore(size_t /*part*/, size_t partition, const Batch& rows) override {
    add(held_[partition], rows);
  }

 private:
  std::vector<RowTable> empty_tables() const;
  void add(RowTable& table, Batch rows) const;
  void scan(const RowTable& table, absl::FunctionRef<void(const Batch&)> visit) const;

  bool keeps_order_;
  /// By which rows go to their partitions.
  std::vector<size_t> keys_;
  /// To keep the order, each row is stored with its number.
  RowLayout layout_;
  Exchange exchange_;
  size_t limit_ = kNoLimit;
  std::vector<RowTable> held_;
  /// What this step emits. Its strings must last until the next.
  std::vector<RowTable> leaving_;
};

}  // namespace frun
