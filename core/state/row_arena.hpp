#pragma once

#include <cstdint>
#include <vector>

#include "core/data/arena.hpp"

namespace frun {

/// Names a row of a RowArena in half the space of a pointer.
using RowId = uint32_t;
inline constexpr RowId kNoRow = 0;

/// Rows of one size that never move. Until one is released, ids count up from 1.
class RowArena {
 public:
  /// `row_size` is a multiple of 8.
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
  /// The different `ids`, ascending.
  std::vector<RowId> in_order(std::vector<RowId> ids) const;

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
