#pragma once

#include <cstdint>
#include <vector>

#include "core/data/arena.hpp"

namespace frun {

/// Names a row of a RowArena in half the space of a pointer.
using RowId = uint32_t;
inline constexpr RowId kNoRow = 0;

/// A set of the ids up to some last one.
class RowIdSet {
 public:
  explicit RowIdSet(RowId last) : words_(last / 64 + 1) {}

  void insert(RowId id) { words_[id / 64] |= uint64_t{1} << (id % 64); }
  bool contains(RowId id) const { return (words_[id / 64] >> (id % 64) & 1) != 0; }

 private:
  std::vector<uint64_t> words_;
};

/// Rows of one size that never move. Until one is released, ids count up from 1. A row is aligned
/// as its size is, up to 8 bytes, and the word after it is readable.
class RowArena {
 public:
  explicit RowArena(size_t row_size) : row_size_(row_size) {}

  /// An uninitialized row.
  RowId allocate() {
    if (!released_.empty()) {
      const RowId id = released_.back();
      released_.pop_back();
      return id;
    }
    if (++last_id_ / kPageRows == pages_.size()) add_page();
    return last_id_;
  }
  /// The row keeps its bytes until the next `allocate`.
  void release(RowId id) { released_.push_back(id); }

  std::byte* at(RowId id) const { return pages_[id / kPageRows] + id % kPageRows * row_size_; }
  RowId last_id() const { return last_id_; }

  /// Calls `visit(id)` for every row, in the order of memory. It may release that row.
  template <class Visit>
  void for_each(Visit visit) const {
    RowIdSet released(last_id_);
    for (const RowId id : released_) released.insert(id);
    for (RowId id = kNoRow + 1; id <= last_id_; ++id) {
      if (!released.contains(id)) visit(id);
    }
  }

 private:
  static constexpr size_t kPageRows = 1024;

  void add_page();

  size_t row_size_;
  Arena arena_;
  std::vector<std::byte*> pages_;
  std::vector<RowId> released_;
  RowId last_id_ = kNoRow;
};

}  // namespace frun
