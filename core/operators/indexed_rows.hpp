#pragma once

#include "core/operators/contents.hpp"
#include "core/operators/exchange.hpp"
#include "core/state/row_chains.hpp"

namespace frun {

/// Keeps what a table or a view holds so that queries can find rows by a key, which need not be
/// unique. Emits nothing. It saves what StoredRows does, so either restores the other's state.
///
/// Rows are partitioned by all their columns, so a hot key does not load one worker.
///
/// State: each key, with a list of its rows.
/// Cost:  O(rows in the change).
class IndexedRows final : public Operator, public Contents {
 public:
  IndexedRows(const Schema& schema, std::vector<size_t> key, bool append_only, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t /*round*/) override { return exchange_.work(); }
  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override { return columns_; }
  void restore(size_t /*part*/, size_t partition, const Batch& rows) override {
    add(partitions_[partition], rows);
  }

  std::span<const size_t> key() const override { return key_; }
  void scan(std::span<const size_t> columns, Visit visit) const override;
  void find(const Batch& keys, std::span<const size_t> columns, Visit visit) const override;

 private:
  struct Partition {
    RowTable keys;
    RowChains rows;
  };
  class Reader;

  void add(Partition& partition, const Batch& rows) const;

  std::vector<size_t> columns_;
  std::vector<size_t> key_;
  std::vector<size_t> values_;
  RowLayout key_layout_;
  RowChains::Shape shape_;
  Exchange exchange_;
  std::vector<Partition> partitions_;
};

}  // namespace frun
