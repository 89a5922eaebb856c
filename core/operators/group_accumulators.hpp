#pragma once

#include <memory>
#include <vector>

#include "core/functions/aggregates/accumulator.hpp"
#include "core/operators/operator.hpp"
#include "core/operators/row_versions.hpp"
#include "core/plan/node.hpp"

namespace frun {

/// The start of every group's state.
struct GroupHeader {
  bool touched : 1;
  /// The total weight of its rows.
  int64_t rows : 63;

  bool has_row() const { return rows != 0; }
};

/// The accumulators of one aggregation, laid out in a block for each group:
///
///     | GroupHeader | first call's state | second call's state | ... | the states of one byte |
///
/// Threads: immutable.
class GroupAccumulators {
 public:
  using Groups = std::span<std::byte* const>;

  /// `calls` must outlive this.
  GroupAccumulators(const std::vector<AggregateCall>& calls, Schema key_schema, bool append_only);

  /// A block is aligned to 8 bytes, but its last few may be put to other use.
  size_t state_size() const { return (used_size_ + 7) / 8 * 8; }
  size_t used_size() const { return used_size_; }
  /// If so, groups cannot be merged.
  bool owns_memory() const { return owns_memory_; }

  /// Adds each row of `batch` to the group with the same index.
  void update(Groups groups, const Batch& batch, StateHeap& heap) const;
  void merge(Groups into, Groups from, StateHeap& heap) const;
  /// What the groups hold now. A fault leaves no row, and is reported with the group's `keys`
  /// and `weight`.
  RowVersions versions(Groups groups, const KeyColumns& keys, int64_t weight,
                       const Task& task) const;
  void destroy(Groups groups, StateHeap& heap) const;

  /// Writes the keys, weighted by the groups' rows, with a column of bytes for each call. The
  /// further pieces of a large state get rows of their own, of weight zero and otherwise NULL.
  void save(Groups groups, std::vector<Column> key_columns, StateWriter write) const;
  /// Adds each such row to the group with the same index.
  void restore(Groups groups, const Batch& rows, StateHeap& heap) const;

 private:
  struct Slot {
    const AggregateCall* call;
    std::unique_ptr<Accumulator> accumulator;
    size_t offset;
  };

  /// Starts to load the states beyond their first cache line, so that the misses overlap.
  void prefetch(Groups groups) const;

  Schema key_schema_;
  std::vector<Slot> slots_;
  size_t used_size_ = sizeof(GroupHeader);
  bool owns_memory_ = false;
};

}  // namespace frun
