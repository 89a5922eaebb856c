#pragma once

#include <utility>

#include "core/data/batch.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// The payload of a row in a chain.
struct ChainedRow {
  int64_t weight;
  RowId next;
  RowId previous;

  /// For the owner, if it asked for one.
  int64_t& annotation() { return *reinterpret_cast<int64_t*>(this + 1); }
};

/// Weighted rows in linked lists, one for each entry of a table of keys that the owner holds.
///
/// Rows that can be deleted are also indexed by all their values, so a delete is O(1) even under a
/// hot key. Others are just appended.
///
/// Threads: owned by one partition.
class RowChains {
 public:
  /// What is the same in every partition.
  struct Shape {
    Shape(Schema values, bool append_only, bool annotated);

    bool append_only;
    bool annotated;
    /// The values, then where rows can be deleted, the id of the row's key.
    RowLayout layout;
  };

  /// A key's payload has the id of its first row at `head_offset`. `shape` must outlive this.
  RowChains(const Shape& shape, size_t head_offset);

  void reclaim(uint64_t step) { rows_.heap().reclaim(step); }

  RowId head(const std::byte* key) const {
    return *reinterpret_cast<const RowId*>(key + head_offset_);
  }
  std::byte* entry(RowId id) const { return rows_.entry(id); }
  static ChainedRow& row(std::byte* entry) { return *reinterpret_cast<ChainedRow*>(entry); }
  Column column(size_t value, std::span<std::byte* const> entries) const {
    return rows_.key_column(value, entries);
  }

  /// Adds `values` to the chains of `keys`, row by row, and removes rows whose weight reaches zero.
  /// A new row of an annotated shape takes its element of `annotations`.
  void apply(Batch values, const Lookup& keys, const int64_t* annotations);

  /// Starts to load the first few rows in the chain of each of `keys`, so that the misses overlap.
  void prefetch(Entries keys) const;

  /// Gives every row in the chains of `keys`: its key's columns, its values, and any annotation.
  void list(const RowTable& keys, absl::FunctionRef<void(const Batch&)> visit) const;
  /// Adds such rows. `found` gets the entries of their keys.
  void add_listed(const Batch& rows, RowTable& keys, Lookup& found);

  /// Removes from the chain of `key` the rows for which `expired(entry)`. Gives how many are left.
  template <class Expired>
  size_t sweep(std::byte* key, Expired expired) {
    auto* link = reinterpret_cast<RowId*>(key + head_offset_);
    RowId previous = kNoRow;
    size_t kept = 0;
    while (*link != kNoRow) {
      const RowId id = *link;
      ChainedRow& current = row(entry(id));
      if (!expired(entry(id))) {
        current.previous = std::exchange(previous, id);
        link = &current.next;
        ++kept;
        continue;
      }
      *link = current.next;
      if (shape_->append_only) {
        rows_.discard(id);
      } else {
        rows_.erase(id);
      }
    }
    return kept;
  }
  Tick tick(size_t value, const std::byte* entry) const { return rows_.key_tick(value, entry); }

 private:
  RowId& head(const Lookup& keys, size_t row) const {
    return *reinterpret_cast<RowId*>(keys.entries[row] + head_offset_);
  }
  size_t value_count() const {
    return shape_->layout.field_count() - (shape_->append_only ? 0 : 1);
  }

  const Shape* shape_;
  size_t head_offset_;
  RowTable rows_;
};

}  // namespace frun
