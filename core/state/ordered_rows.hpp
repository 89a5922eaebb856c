#pragma once

#include <utility>

#include "core/state/index_node.hpp"

namespace frun {

/// Positions from `begin` up to, and without, `end`.
struct PositionRange {
  int64_t begin = 0;
  int64_t end = 0;

  bool empty() const { return begin >= end; }
  int64_t size() const { return end - begin; }
  PositionRange shifted(int64_t shift) const { return {begin + shift, end + shift}; }
  bool operator==(const PositionRange&) const = default;

  /// What both have; perhaps an empty range that ends before it begins.
  friend PositionRange operator&(const PositionRange& a, const PositionRange& b) {
    return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
  }
};

/// One version of a sorted multiset of rows in an OrderedIndex. Each copy of a row has a position,
/// counted from 0.
///
/// Cost: O(log n) for each query, but O(log² n) for those of peer groups.
class OrderedRows {
 public:
  /// `root` is null for no rows.
  OrderedRows(const IndexFormat& format, IndexNode* root);

  const IndexFormat& format() const { return *format_; }
  const SortLayout& layout() const { return format_->layout(); }
  IndexNode* root() const { return root_; }
  int64_t size() const { return size_; }

  const std::byte* row_at(int64_t position) const;
  /// How many rows pass `is_before`, which holds for no row after one for which it does not.
  template <class IsBefore>
  int64_t count_while(IsBefore is_before) const;
  /// Where the peers of `row` are, or would be.
  PositionRange peers(const std::byte* row) const;

  /// How many sets of peers come before that of the row at `position`.
  int64_t peer_groups_before(int64_t position) const;
  /// How many rows the first `groups` sets of peers have.
  int64_t rows_in_peer_groups(int64_t groups) const;

  /// Splits `range` into O(log n) parts, in order: calls `whole(node)` for subtrees, and
  /// `part(row, copies)` for what is left at its ends. It never passes the root to `whole`.
  template <class Whole, class Part>
  void cover(PositionRange range, Whole whole, Part part) const {
    if (!range.empty()) cover(root_, range, whole, part);
  }

 private:
  /// An entry of a leaf.
  struct PeerPlace {
    int64_t end_position;
    int64_t groups_before;
  };

  /// The last entry that starts at or before `position`, with at most `groups` before it.
  PeerPlace find_peer_place(int64_t position, int64_t groups) const;
  /// How many sets of peers start after the first row of an entry, up to the first of the next.
  int64_t peer_groups_across(IndexNode* node, size_t index) const;
  int64_t peer_groups(IndexNode* node) const;
  const std::byte* last_row(IndexNode* node) const;

  template <class Whole, class Part>
  void cover(IndexNode* node, PositionRange range, Whole& whole, Part& part) const {
    const IndexEntries entries = format_->entries(node);
    for (size_t index = 0; index < entries.size && range.end > 0; ++index) {
      const int64_t copies = entries.copies(index);
      const PositionRange inside = range & PositionRange{0, copies};
      range = range.shifted(-copies);
      if (inside.empty()) continue;
      if (node->level == 0) {
        part(entries.row(index), inside.size());
      } else if (inside.size() == copies) {
        whole(format_->child(entries, index));
      } else {
        cover(format_->child(entries, index), inside, whole, part);
      }
    }
  }

  const IndexFormat* format_;
  IndexNode* root_;
  int64_t size_ = 0;
};

/// Stands at one distinct row of an OrderedRows, and also knows how many rows of one tally come
/// before it.
///
/// Cost: O(1) to move to the next row, amortized, or within a leaf; O(log n) to move anywhere.
class RowCursor {
 public:
  /// It stands nowhere until it is moved.
  explicit RowCursor(const OrderedRows& rows, Tally tally = kAllRows)
      : rows_(rows), tally_(tally) {}

  /// One that counts by `tally`, and stands here if that takes no search.
  RowCursor counting(Tally tally) const {
    return tally == tally_ ? *this : RowCursor(rows_, tally);
  }

  const OrderedRows& rows() const { return rows_; }
  bool is_placed() const { return leaf_.size != 0; }
  const std::byte* row() const { return leaf_.row(index_); }
  /// Those of the row's copies.
  PositionRange positions() const { return {rows_before_, rows_before_ + leaf_.copies(index_)}; }

  /// Moves to the row at `position`, which must exist, and gives it.
  const std::byte* seek(int64_t position) { return seek<false>(position); }
  /// Moves to the row that has `count` rows of the tally before it and is one of them.
  const std::byte* seek_counted(int64_t count) { return seek<true>(count); }
  /// How many rows of the tally come before `position`, which may be the end. May move.
  int64_t count_before(int64_t position);

  /// Calls `visit(row, copies)` for the rows in `range`, in order.
  template <class Visit>
  void for_each(PositionRange range, Visit visit) {
    while (!range.empty()) {
      const std::byte* current = seek(range.begin);
      const int64_t copies = std::min(range.end, positions().end) - range.begin;
      visit(current, copies);
      range.begin += copies;
    }
  }

  /// As OrderedRows::count_while, where all rows before the one that it stands at pass.
  template <class IsBefore>
  int64_t advance_while(IsBefore is_before) {
    if (rows_.size() == 0) return 0;
    bool descended = !is_placed();
    if (descended) descend_while(is_before);
    while (is_before(row())) {
      if (index_ + 1 < leaf_.size) {
        step_forward();
      } else if (positions().end == rows_.size()) {
        return rows_.size();
      } else if (std::exchange(descended, true)) {
        seek(positions().end);
      } else {
        descend_while(is_before);
      }
    }
    return rows_before_;
  }

 private:
  int64_t counted(size_t index) const { return rows_.format().count(leaf_, 0, index, tally_); }
  void step_forward() {
    rows_before_ += leaf_.copies(index_);
    counted_before_ += counted(index_++);
  }
  void step_back() {
    rows_before_ -= leaf_.copies(--index_);
    counted_before_ -= counted(index_);
  }

  /// Goes from the root to a row. In each node it takes the first entry for which
  /// `passes(entries, level, index)` is false.
  template <class Passes>
  void descend_past(Passes passes) {
    const IndexFormat& format = rows_.format();
    int64_t rows = 0;
    int64_t tallied = 0;
    for (IndexNode* node = rows_.root();;) {
      const IndexEntries entries = format.entries(node);
      const size_t level = node->level;
      size_t index = 0;
      for (; passes(entries, level, index); ++index) {
        rows += entries.copies(index);
        tallied += format.count(entries, level, index, tally_);
      }
      if (level == 0) {
        leaf_ = entries;
        index_ = index;
        break;
      }
      node = format.child(entries, index);
    }
    rows_before_ = rows;
    counted_before_ = tallied;
  }

  template <bool kCounted>
  const std::byte* seek(int64_t target) {
    const int64_t& before = kCounted ? counted_before_ : rows_before_;
    while (target < before && index_ > 0) step_back();
    if (!is_placed() || target < before) descend(target, kCounted ? tally_ : kAllRows);
    while (target >= before + (kCounted ? counted(index_) : leaf_.copies(index_))) {
      if (index_ + 1 < leaf_.size) {
        step_forward();
      } else {
        descend(target, kCounted ? tally_ : kAllRows);
      }
    }
    return row();
  }
  void descend(int64_t target, Tally by);

  /// Moves to the last row that passes `is_before`, or else to the first.
  template <class IsBefore>
  void descend_while(IsBefore is_before) {
    size_t end = 0;
    descend_past([&](const IndexEntries& entries, size_t /*level*/, size_t index) {
      if (index == 0) end = entries.search(1, is_before);
      return index + 1 < end;
    });
  }

  OrderedRows rows_;
  Tally tally_;
  IndexEntries leaf_;
  size_t index_ = 0;
  int64_t rows_before_ = 0;
  int64_t counted_before_ = 0;
};

template <class IsBefore>
int64_t OrderedRows::count_while(IsBefore is_before) const {
  return RowCursor(*this).advance_while(is_before);
}

}  // namespace frun
