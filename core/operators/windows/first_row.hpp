#pragma once

#include "core/operators/windows/sorted_operator.hpp"

namespace frun {

/// Deduplication of an append-only input: the first row of each group, in the order of TopN.
///
/// A new row replaces its group's row in place. Only a step's net change is emitted.
///
/// State: one row for each group.
/// Cost:  one probe and one comparison for each row in the change.
class FirstRow final : public SortedOperator {
 public:
  /// Whether it can run `node`, which is a TopNNode.
  static bool runs(const Node& node);

  FirstRow(const Node& node, Expiry expiry, size_t partitions);

  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  struct Partition {
    RowTable groups;
    SharedStrings strings;
  };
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

  bool with_rank_;
  std::vector<Partition> partitions_;
};

}  // namespace frun
