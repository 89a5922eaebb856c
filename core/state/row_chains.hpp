#pragma once

#include <utility>

#include "core/data/batch.hpp"
#include "core/state/row_table.hpp"
#include "core/state/small_counts.hpp"

namespace frun {

/// Weighted rows in linked lists, one for each entry of a table of keys that the owner holds.
///
/// Rows that can be deleted are also indexed by all their values, so a delete is O(1) even under a
/// hot key. Others are just appended.
///
///     entry:  | weight (1) | next (4) | previous (4) | annotation (8) | values |
///
/// Only rows that can be deleted have `previous`, and only an annotated shape has `annotation`.
///
/// Threads: owned by one partition.
class RowChains {
 public:
  /// What is the same in every partition.
  struct Shape {
    Shape(Schema values, bool append_only, bool annotated);

    bool append_only;
    bool annotated;
    size_t annotation_offset;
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
  static RowId next(const std::byte* entry) { return load_unaligned<RowId>(entry + kNextOffset); }
  int64_t weight(const std::byte* entry) const { return weights_.get(entry); }
  Column weights(Entries entries) const { return weights_.column(entries); }
  /// A number for the owner.
  int64_t annotation(const std::byte* entry) const {
    return load_unaligned<int64_t>(entry + shape_->annotation_offset);
  }
  void annotate(std::byte* entry, int64_t annotation) const {
    store_unaligned(entry + shape_->annotation_offset, annotation);
  }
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
    std::byte* link = key + head_offset_;
    RowId previous = kNoRow;
    size_t kept = 0;
    for (RowId id = head(key); id != kNoRow; id = load_unaligned<RowId>(link)) {
      std::byte* current = entry(id);
      if (expired(current)) {
        store_unaligned(link, next(current));
        free(id);
      } else {
        set_previous(id, std::exchange(previous, id));
        link = current + kNextOffset;
        ++kept;
      }
    }
    return kept;
  }
  Tick tick(size_t value, const std::byte* entry) const { return rows_.key_tick(value, entry); }

 private:
  static constexpr size_t kNextOffset = 1;
  static constexpr size_t kPreviousOffset = kNextOffset + sizeof(RowId);

  /// Does nothing for kNoRow, or where rows have no such link.
  void set_previous(RowId id, RowId previous) const {
    if (shape_->append_only || id == kNoRow) return;
    store_unaligned(entry(id) + kPreviousOffset, previous);
  }
  /// Frees a row that is in no chain.
  void free(RowId id);
  RowId& head(const Lookup& keys, size_t row) const {
    return *reinterpret_cast<RowId*>(keys.entries[row] + head_offset_);
  }
  size_t value_count() const {
    return shape_->layout.field_count() - (shape_->append_only ? 0 : 1);
  }

  const Shape* shape_;
  size_t head_offset_;
  RowTable rows_;
  SmallCounts weights_;
};

}  // namespace frun
