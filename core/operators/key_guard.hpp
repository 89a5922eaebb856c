#pragma once

#include "core/operators/exchange.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// Stops the run once a view has two rows with one key. An output of updates would keep only one of
/// them, and would lose that too when the other is deleted. It emits nothing.
///
/// It may have missed the view's earlier rows, so a delete of an unknown key counts for nothing.
///
/// State: each key.
/// Cost:  O(rows in the change).
class KeyGuard final : public Operator {
 public:
  /// `key` names columns of `schema`.
  KeyGuard(std::string view, const Schema& schema, std::vector<size_t> key, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t /*round*/) override { return exchange_.work(); }
  /// Throws RunError.
  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override { return key_places_; }
  void restore(size_t part, size_t partition, const Batch& keys) override;

 private:
  std::string view_;
  std::vector<size_t> key_;
  Schema key_schema_;
  /// Those of a batch of keys.
  std::vector<size_t> key_places_;
  RowLayout layout_;
  Exchange exchange_;
  std::vector<RowTable> counts_;
};

/// Throws the RunError for a view that has the key in this row of `keys` twice.
[[noreturn]] void refuse_repeated_key(std::string_view view, const Batch& keys, size_t row,
                                      const Schema& key_schema);

}  // namespace frun
