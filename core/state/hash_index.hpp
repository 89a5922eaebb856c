#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <vector>

#include "core/data/byte_scan.hpp"
#include "core/data/pages.hpp"
#include "core/data/prefetch.hpp"
#include "core/state/row_arena.hpp"

namespace frun {

/// Finds rows by their hashes; the caller compares their keys.
///
/// A bucket is one cache line of twelve rows, each with a byte of its hash, and one comparison
/// searches it. A row whose bucket is full goes to the next, and the full one counts it, so erasing
/// leaves no tombstone (as in Folly's F14). A row takes from 6.4 to 12.8 bytes.
///
/// The buckets lie in segments of at most one huge page, chosen by the hash's top bits, and a full
/// segment splits in two (extendible hashing): growing never hashes more than one segment's rows
/// again, however large the index is.
class HashIndex {
 public:
  /// Gives the hashes of up to kHashedRows rows.
  using Hasher = absl::FunctionRef<void(std::span<const RowId> rows, uint64_t* hashes)>;
  static constexpr size_t kHashedRows = 256;

  /// Holds `expected_rows` without growing, up to one segment.
  explicit HashIndex(size_t expected_rows = 0);

  size_t size() const { return size_; }

  void prefetch(uint64_t hash) const { prefetch_line(&segment_of(hash).bucket(hash)); }

  /// A row that probably has this hash, or kNoRow. Unlike a probe, it has no branch to mispredict.
  RowId guess(uint64_t hash) const {
    const Bucket& bucket = segment_of(hash).bucket(hash);
    const uint32_t slots = bucket.slots_with(tag_of(hash));
    prefetch_line(&bucket + (bucket.passed != 0 ? 1 : 0));
    return bucket.rows[std::countr_zero(slots | 1U << (kSlots - 1))] & -RowId{slots != 0};
  }

  /// The row with this hash that `matches`, or kNoRow.
  template <class Matches>
  RowId find(uint64_t hash, Matches matches) const {
    const Place place = segment_of(hash).find(hash, matches);
    return place.bucket != nullptr ? place.bucket->rows[place.slot] : kNoRow;
  }

  /// Adds a row that is not there.
  void insert(uint64_t hash, RowId row, Hasher hasher) {
    Segment& segment = segment_of(hash);
    segment.place(hash, row);
    ++size_;
    if (segment.size > kRowsPerBucket * (size_t{segment.mask} + 1)) grow(hash, hasher);
  }

  /// Returns whether the row was there.
  bool erase(uint64_t hash, RowId row);
  /// The same for rows whose buckets may have left the cache.
  void erase(std::span<const RowId> rows, Hasher hasher);
  /// Erases many rows at once, in the time that it takes to read the index.
  void erase_all(const RowIdSet& rows, Hasher hasher);

 private:
  static constexpr size_t kSlots = 12;
  /// On average, in a full segment.
  static constexpr size_t kRowsPerBucket = 10;
  static constexpr int8_t kNoTag = 0;

  struct Bucket {
    std::array<int8_t, kSlots> tags;
    /// How many rows found it full, and lie in a later bucket.
    uint32_t passed;
    std::array<RowId, kSlots> rows;

    uint32_t slots_with(int8_t tag) const {
      return true_lanes(load_vector<ShortVector>(this) == tag) & ((1U << kSlots) - 1);
    }
    void set(size_t slot, int8_t tag, RowId row) {
      tags[slot] = tag;
      rows[slot] = row;
    }
  };
  static_assert(sizeof(Bucket) == kCacheLine);

  struct Place {
    Bucket* bucket = nullptr;
    size_t slot = 0;
  };

  struct Segment {
    Bucket* buckets = nullptr;
    uint32_t mask = 0;
    uint32_t size = 0;
    /// How many top bits its hashes share.
    uint32_t depth = 0;
    Pages memory;

    Segment(size_t bucket_count, uint32_t shared_bits);

    Bucket& bucket(uint64_t at) const { return buckets[at & mask]; }
    std::span<Bucket> all() const { return {buckets, size_t{mask} + 1}; }

    template <class Matches>
    Place find(uint64_t hash, Matches matches) const {
      for (uint64_t at = hash;; ++at) {
        Bucket& one = bucket(at);
        for (uint32_t slots = one.slots_with(tag_of(hash)); slots != 0; slots &= slots - 1) {
          const size_t slot = std::countr_zero(slots);
          if (matches(one.rows[slot])) [[likely]] {
            return {&one, slot};
          }
        }
        // After erasures, every bucket of a small segment may have been passed.
        if (one.passed == 0 || at - hash == mask) return {};
      }
    }

    void place(uint64_t hash, RowId row) {
      ++size;
      for (uint64_t at = hash;; ++at) {
        Bucket& one = bucket(at);
        if (const uint32_t free = one.slots_with(kNoTag); free != 0) [[likely]] {
          return one.set(std::countr_zero(free), tag_of(hash), row);
        }
        ++one.passed;
      }
    }
  };

  /// From bits that choose neither the segment nor the bucket.
  static int8_t tag_of(uint64_t hash) {
    return static_cast<int8_t>(std::max<uint8_t>(hash >> 32, kNoTag + 1));
  }
  Segment& segment_of(uint64_t hash) const { return *directory_[hash >> 32 << depth_ >> 32]; }
  /// Makes room in the segment of `hash`.
  void grow(uint64_t hash, Hasher hasher);
  /// Gives half of the hashes of the segment of `hash` to a new one. Moves no row.
  void add_sibling(uint64_t hash);

  std::vector<std::unique_ptr<Segment>> segments_;
  /// By the top `depth_` bits of a hash.
  std::vector<Segment*> directory_;
  uint32_t depth_ = 0;
  size_t size_ = 0;
};

}  // namespace frun
