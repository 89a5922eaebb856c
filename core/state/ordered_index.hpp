#pragma once

#include <span>
#include <vector>

#include "core/state/lone_leaves.hpp"
#include "core/state/ordered_rows.hpp"

namespace frun {

/// An encoded row, and how many copies of it come or go.
struct RowChange {
  /// SortLayout::prefix of the row.
  uint64_t prefix;
  const std::byte* row;
  int64_t weight;
};

/// The order of rows, for the standard algorithms.
struct RowChangeOrder {
  const SortLayout& layout;

  bool operator()(const RowChange& a, const RowChange& b) const {
    return a.prefix != b.prefix ? a.prefix < b.prefix : layout.compare(a.row, b.row) < 0;
  }
};

/// Sorts `changes` and adds up those of equal rows. Gives the part of it that holds the result.
std::span<RowChange> consolidate_changes(const SortLayout& layout, std::span<RowChange> changes);

/// Where one version of some rows differs from the one before.
struct RowEdit {
  /// Among the old rows: the place of those that came, or the first of those that went.
  int64_t position;
  /// Negative if they went.
  int64_t copies;
  /// That of the change.
  const std::byte* row;

  /// The position of the first old row after it.
  int64_t end_position() const { return position + std::max<int64_t>(-copies, 0); }
  /// Whether both add rows, or both remove them, with no other row in between.
  bool is_continued_by(const RowEdit& next) const {
    return (copies < 0) == (next.copies < 0) && end_position() == next.position;
  }
};

/// Holds any number of sorted multisets of rows, each a counted B+ tree that its owner knows by
/// its root. A small one is a single leaf.
///
/// A change copies the nodes that it touches, so the old version can be read beside the new one
/// until `forget_old_versions`. Every node but the last of its level is at least half full.
///
/// Cost:    O(log n) for each changed row, and O(1) where changes are neighbours.
/// Threads: owned by one partition.
class OrderedIndex {
 public:
  /// `format` must outlive the index.
  explicit OrderedIndex(const IndexFormat& format) : format_(&format), lone_leaves_(format) {}

  /// Called before any work in a step. Until then, the strings of deleted rows stay readable.
  void reclaim(uint64_t step) { strings_.reclaim(step); }

  /// Moves `root` on to the next version of its rows, and gives that. `changes` are sorted, and of
  /// different rows. Deletes of copies that are not there are ignored.
  OrderedRows apply(IndexRoot& root, std::span<const RowChange> changes);
  /// What the last `apply` did, in order.
  std::span<const RowEdit> edits() const { return edits_; }

  /// The nodes that only old versions have, but for lone leaves.
  std::span<IndexNode* const> old_nodes() const { return old_nodes_; }
  /// Rows may move, so from here on only an IndexRoot leads to them.
  void forget_old_versions();

 private:
  /// The entries of one level that wait for their new node: at most what two nodes hold.
  struct Level {
    std::vector<std::byte> memory;
    IndexEntries waiting;
    size_t capacity;
  };

  /// Passes the rows below `node`, the first of which has `position`, on to the new version.
  void rewrite(IndexNode* node, std::span<const RowChange> changes, int64_t position);
  /// Loads the nodes below `top` that `changes` touch, a level at a time, so that misses overlap.
  void prefetch_paths(IndexNode* top, std::span<const RowChange> changes) const;
  void rewrite_leaf(const IndexEntries& entries, std::span<const RowChange> changes,
                    int64_t position);
  /// Builds nodes of what waits below `level`. False if one would be less than half full.
  bool complete_levels_below(size_t level);
  IndexNode* complete_tree(IndexRoot& owner);

  Level& level_with_room(size_t level);
  /// Room for one more waiting entry, as the only one of a run.
  IndexEntries add_entry(size_t level);
  void add_entries(size_t level, const IndexEntries& from, size_t begin, size_t end);
  /// Makes a node of the first `count` waiting entries.
  IndexNode* build_node(size_t level, size_t count);
  /// Moves the first waiting entries of its level into `node`.
  IndexNode* fill(IndexNode* node);
  void build_child(size_t level, size_t count);
  size_t node_bytes(size_t level, size_t count) const;

  const IndexFormat* format_;
  SharedStrings strings_;
  StateHeap nodes_;
  LoneLeaves lone_leaves_;
  std::vector<IndexNode*> old_nodes_;
  std::vector<RowEdit> edits_;
  std::vector<Level> levels_;
  /// How many of `levels_` the current `apply` has used.
  size_t height_ = 0;
};

}  // namespace frun
