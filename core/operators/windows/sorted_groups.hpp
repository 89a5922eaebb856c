#pragma once

#include "core/data/column_list.hpp"
#include "core/operators/exchange.hpp"
#include "core/operators/windows/group_change.hpp"
#include "core/operators/windows/sorted_shape.hpp"

namespace frun {

/// The rows that a group can still take: those before its `cutoff`, and with Peers, its peers.
enum class Admission : bool { Earlier, Peers };

inline bool admits(const SortLayout& layout, Admission admission, const std::byte* cutoff,
                   const std::byte* row) {
  if (cutoff == nullptr) return true;
  return admission == Admission::Peers ? layout.compare_keys(row, cutoff) <= 0
                                       : layout.compare(row, cutoff) < 0;
}

/// The groups of PARTITION BY that one partition owns, each with its rows in order.
///
/// Threads: owned by one partition.
class SortedGroups {
 public:
  /// The payload of an entry of `table()`.
  struct Group {
    /// Its bookmark is the cutoff; see Admission.
    IndexRoot root;
    /// While a step changes it: its place among the changed groups, from 1.
    size_t turn;

    std::byte* entry() { return reinterpret_cast<std::byte*>(this); }
  };

  /// `shape` must outlive this.
  explicit SortedGroups(const SortedShape& shape, Admission admission = Admission::Earlier);

  const RowTable& table() const { return table_; }
  std::span<IndexNode* const> old_nodes() const { return index_.old_nodes(); }

  /// Calls `visit(group, changes)` once for each group that `parcels` change. Every so often, and
  /// at the end, calls `settle()`, after which the rows of old versions are gone, and others may
  /// have moved.
  template <class Visit, class Settle>
  void update(const Exchange::Parcels& parcels, uint64_t step, Visit visit, Settle settle) {
    ChangesByGroup changes = split(parcels, step);
    const std::span<const Turn> turns = changes.turns;
    size_t begin = 0;
    for (size_t i = 0; i < turns.size(); ++i) {
      prefetch(turns.subspan(i), changes.rows);
      Group& group = *turns[i].group;
      group.turn = 0;
      visit(group, std::span(changes.rows).subspan(begin, turns[i].end - begin));
      begin = turns[i].end;
      end_turn(turns[i].id, turns.size() - i - 1, settle);
    }
  }

  /// `changes` may be in any order, and are reordered. The result is valid until the next call.
  GroupChange apply(Group& group, std::span<RowChange> changes);
  /// As `apply`, for deletes of the rows in `ranges`.
  GroupChange drop(Group& group, std::span<const PositionRange> ranges);

  /// Calls `visit(group, rows)` for every group, and `settle` as `update` does. Gives how much
  /// it left to read.
  template <class Visit, class Settle>
  size_t sweep(Visit visit, Settle settle) {
    const std::vector<RowId> ids = table_.ids();
    for (size_t i = 0; i < ids.size(); ++i) {
      auto& group = *reinterpret_cast<Group*>(table_.entry(ids[i]));
      visit(group, rows_of(group));
      end_turn(ids[i], ids.size() - i - 1, settle);
    }
    return table_.scan_cost();
  }
  /// Whether the group's value of `column`, one of PARTITION BY, is before `bound`.
  bool is_before(Group& group, size_t column, Tick bound) const {
    return table_.key_tick(position_of(column, shape_->keys()), group.entry()) < bound;
  }

  /// Writes every row, with all the input's columns.
  void save(StateWriter write) const;
  /// Adds such rows, and then calls `restored` with each of their groups and all its rows.
  void restore(const Batch& rows, absl::FunctionRef<void(Group&, const OrderedRows&)> restored);
  void restore(const Batch& rows) {
    restore(rows, [](Group&, const OrderedRows&) {});
  }

 private:
  struct Turn {
    Group* group;
    RowId id;
    /// Where its changes end.
    size_t end;
  };
  struct ChangesByGroup {
    std::unique_ptr<std::byte[]> encoded;
    std::vector<RowChange> rows;
    std::vector<Turn> turns;
  };

  OrderedRows rows_of(const Group& group) const { return {shape_->format(), group.root.node}; }

  template <class Settle>
  void end_turn(RowId id, size_t turns_left, Settle& settle) {
    if (reinterpret_cast<Group*>(table_.entry(id))->root.node == nullptr) table_.erase(id);
    // Large groups would otherwise be held twice.
    if (turns_left % kBatchRows != 0 && index_.old_nodes().size() < kBatchRows) return;
    settle();
    index_.forget_old_versions();
  }

  ChangesByGroup split(const Exchange::Parcels& parcels, uint64_t step);
  /// Asks for the groups, then for the roots, and then for the changes' strings, that come soon
  /// after the first of `turns`.
  void prefetch(std::span<const Turn> turns, std::span<const RowChange> changes) const;

  const SortedShape* shape_;
  Admission admission_;
  RowTable table_;
  OrderedIndex index_;
  std::vector<RowChange> deletes_;
};

}  // namespace frun
