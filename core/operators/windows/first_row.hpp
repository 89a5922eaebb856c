#pragma once

#include "core/operators/exchange.hpp"
#include "core/operators/time/expiry.hpp"
#include "core/operators/windows/sorted_shape.hpp"

namespace frun {

/// Deduplication of an append-only input: the first row of each group, in the order of TopN.
///
/// A new row replaces its group's row in place. Only a step's net change is emitted.
///
/// State: one row for each group.
/// Cost:  one probe and one comparison for each row in the change.
class FirstRow final : public Operator {
 public:
  /// Whether it can run `node`, which is a TopNNode.
  static bool runs(const Node& node);

  FirstRow(const Node& node, Expiry expiry, size_t partitions);

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t /*round*/) override {
    expiry_.plan();
    return exchange_.work();
  }
  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override { return shape_.keys(); }
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  /// The groups whose row a step has set.
  struct Replaced {
    std::vector<std::byte*> groups;
    /// Those that had a row before, and a copy of each.
    std::vector<std::byte*> old_groups;
    std::vector<std::byte> old_rows;
  };

  void offer(const Batch& batch, RowTable& groups, Replaced& replaced) const;
  void emit_rows(const RowTable& table, std::span<std::byte* const> groups,
                 std::span<const std::byte* const> rows, int64_t weight, const Task& task) const;

  SortedShape shape_;
  bool with_rank_;
  Expiry expiry_;
  Exchange exchange_;
  std::vector<RowTable> partitions_;
};

}  // namespace frun
