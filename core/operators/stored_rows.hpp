#pragma once

#include "core/operators/exchange.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// Keeps what a table or a view holds, and emits nothing. What it saves is those rows.
///
/// State: a count for each distinct row.
/// Cost:  O(rows in the change).
class StoredRows : public Operator {
 public:
  StoredRows(const Schema& schema, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t /*round*/) override { return exchange_.work(); }
  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override { return columns_; }
  void restore(size_t /*part*/, size_t partition, const Batch& rows) override {
    add_weights(partitions_[partition], rows);
  }

 protected:
  const std::vector<RowTable>& partitions() const { return partitions_; }

 private:
  std::vector<size_t> columns_;
  RowLayout layout_;
  Exchange exchange_;
  std::vector<RowTable> partitions_;
};

}  // namespace frun
