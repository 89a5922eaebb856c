#pragma once

#include "core/operators/exchange.hpp"
#include "core/operators/touched_entries.hpp"

namespace frun {

/// A table with a primary key. An insert replaces its key's row, a delete removes it whatever its
/// other columns say, and an update sets some of its columns. Changes to one key apply in input
/// order, and only a step's net change is emitted.
///
/// Batches come with two more columns: DecodedBatch's `records` and `updated_columns`.
///
/// State: the row of each key.
/// Cost:  O(rows in the change).
class KeyedTable final : public Operator {
 public:
  /// With `append_only`, a second row for a key is rejected.
  KeyedTable(const Schema& schema, std::vector<size_t> keys, bool append_only, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t /*round*/) override { return exchange_.work(); }
  void run(size_t round, size_t partition, const Task& task) override;

 private:
  void apply(const Batch& batch, size_t piece, const Lookup& lookup, StateHeap& heap,
             const Task& task) const;
  RowVersions versions(const TouchedEntries& touched) const;

  std::vector<size_t> keys_;
  std::vector<size_t> values_;
  /// Where each column of the table stands among the keys followed by the values.
  std::vector<size_t> output_columns_;
  bool append_only_;
  RowLayout key_layout_;
  RowLayout value_layout_;
  Exchange exchange_;
  std::vector<RowTable> partitions_;
};

}  // namespace frun
