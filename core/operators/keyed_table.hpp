#pragma once

#include "core/operators/contents.hpp"
#include "core/operators/exchange.hpp"
#include "core/operators/time/expiry.hpp"
#include "core/operators/touched_entries.hpp"

namespace frun {

/// A table with a primary key. An insert replaces its key's row, a delete removes it whatever its
/// other columns say, and an update sets some of its columns. Changes to one key apply in input
/// order, and only a step's net change is emitted.
///
/// Batches come with two more columns: DecodedBatch's `records` and `updated_columns`. Then comes
/// a threshold for each column outside the key that has LATENESS. A row that is before one can no
/// longer be replaced or deleted.
///
/// State: the row of each key.
/// Cost:  O(rows in the change).
class KeyedTable final : public Operator, public Contents {
 public:
  struct Shape {
    std::string name;
    Schema schema;
    std::vector<size_t> keys;
    /// A second row for a key is rejected.
    bool append_only = false;
    /// That of the columns outside the key.
    std::vector<Lateness> lateness;
  };

  /// `expiry` is of a key column.
  KeyedTable(Shape shape, Expiry expiry, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t partition, const Task& task) override;

  /// Saves the table's rows.
  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override { return shape_.keys; }
  void restore(size_t part, size_t partition, const Batch& rows) override;

  std::span<const size_t> key() const override { return shape_.keys; }
  void scan(std::span<const size_t> columns, Visit visit) const override;
  void find(const Batch& keys, std::span<const size_t> columns, Visit visit) const override;

 private:
  Batch read(const RowTable& table, Entries entries, std::span<const size_t> columns) const;
  void apply(const Batch& batch, size_t piece, const Lookup& lookup, StateHeap& heap,
             const Task& task) const;
  /// Why it is too late to change `stored` with a row of `batch`, or nothing.
  std::string why_too_late(const std::byte* stored, const Batch& batch, size_t row) const;
  RowVersions versions(const TouchedEntries& touched) const;

  Shape shape_;
  Expiry expiry_;
  std::vector<size_t> values_;
  /// Where each column of the table stands among the keys followed by the values.
  std::vector<size_t> output_columns_;
  RowLayout key_layout_;
  RowLayout value_layout_;
  Exchange exchange_;
  std::vector<RowTable> partitions_;
};

}  // namespace frun
