#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "core/data/pages.hpp"
#include "core/data/prefetch.hpp"
#include "core/state/row_arena.hpp"

namespace frun {

/// Finds rows by a 32-bit hash; the caller compares their keys.
///
/// Open addressing with linear probing. A slot holds the hash beside the row, so neither a miss
/// nor growth touches any row. The slots lie in segments of at most one huge page, chosen by the
/// hash's top bits, and a full segment splits in two (extendible hashing): growing never moves
/// more than one segment, however large the index is.
class HashIndex {
 public:
  /// Holds `expected_rows` without growing, up to one segment.
  explicit HashIndex(size_t expected_rows = 0);

  size_t size() const { return size_; }

  void prefetch(uint32_t hash) const {
    const Segment& segment = segment_of(hash);
    prefetch_line(&segment.slots[hash & segment.mask]);
  }

  /// A row with this hash, if one is in its first few slots; else kNoRow. Unlike a probe, it has no
  /// branch to mispredict.
  RowId guess(uint32_t hash) const {
    const Segment& segment = segment_of(hash);
    RowId row = kNoRow;
    for (uint32_t step = 0; step < kGuessedSlots; ++step) {
      const Slot slot = segment.slots[(hash + step) & segment.mask];
      row = std::max(row, slot.row & -RowId{slot.hash == hash});
    }
    return row;
  }

  /// The row with this hash that `matches`, or kNoRow.
  template <class Matches>
  RowId find(uint32_t hash, Matches matches) const {
    return probe(segment_of(hash), hash, matches).row;
  }

  /// As `find`, but where there is no such row, adds the one that `create` returns.
  template <class Matches, class Create>
  RowId find_or_insert(uint32_t hash, Matches matches, Create create) {
    Segment& segment = segment_of(hash);
    Slot& slot = probe(segment, hash, matches);
    if (slot.row != kNoRow) return slot.row;
    const RowId row = create();
    slot = {hash, row};
    ++size_;
    if (++segment.size > max_size(segment.mask + 1)) grow(segment, hash);
    return row;
  }

  /// Returns whether the row was there.
  bool erase(uint32_t hash, RowId row);
  /// Erases many rows at once, in the time that it takes to read the index.
  void erase_all(const RowIdSet& rows);

  /// `last` is at least every row's id.
  RowIdSet rows(RowId last) const;

 private:
  struct Slot {
    uint32_t hash;
    RowId row;
  };
  struct Segment {
    Slot* slots = nullptr;
    uint32_t mask = 0;
    uint32_t size = 0;
    /// How many top bits its hashes share.
    uint32_t depth = 0;
    Pages memory;

    Segment(size_t capacity, uint32_t shared_bits);
    void place(Slot slot);
  };

  static constexpr uint32_t kGuessedSlots = 3;

  static size_t max_size(size_t capacity) { return capacity * 11 / 16; }

  /// The slot of the matching row, or the empty one where it would go.
  template <class Matches>
  static Slot& probe(const Segment& segment, uint32_t hash, Matches matches) {
    for (uint32_t at = hash;; ++at) {
      Slot& slot = segment.slots[at & segment.mask];
      if (slot.row == kNoRow || (slot.hash == hash && matches(slot.row))) return slot;
    }
  }
  Segment& segment_of(uint32_t hash) const { return *directory_[uint64_t{hash} << depth_ >> 32]; }
  void grow(Segment& segment, uint32_t hash);

  std::vector<std::unique_ptr<Segment>> segments_;
  /// By the top `depth_` bits of a hash.
  std::vector<Segment*> directory_;
  uint32_t depth_ = 0;
  size_t size_ = 0;
};

}  // namespace frun
