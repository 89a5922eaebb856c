#pragma once

#include "core/data/row_order.hpp"
#include "core/operators/stored_rows.hpp"

namespace frun {

/// For --final: emits nothing until its input closes, and then all the rows that it holds, sorted.
/// The order is that of the tasks that emit them.
///
/// State: a count for each distinct row.
class FinalContents final : public StoredRows {
 public:
  /// Only the first `width` columns are emitted; the others are there to sort by.
  FinalContents(const Schema& schema, size_t width, std::vector<ColumnOrder> order,
                size_t partitions);

  size_t rounds() const override { return 2; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t index, const Task& task) override;
  void close(size_t /*port*/) override { closed_ = true; }

 private:
  void list_rows(size_t partition, const Task& task);

  size_t width_;
  std::vector<ColumnOrder> order_;
  bool closed_ = false;
  bool listed_ = false;
  Mailbox<Batch> listing_;
  std::vector<Batch> contents_;
  std::vector<RowRef> sorted_;
};

}  // namespace frun
