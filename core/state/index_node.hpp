#pragma once

#include <algorithm>

#include "core/state/sort_layout.hpp"

namespace frun {

/// Something that a reader of an index keeps about the rows below a node. Its state follows it.
struct NodeSummary {
  NodeSummary* next;
  const void* owner;

  std::byte* state() { return reinterpret_cast<std::byte*>(this + 1); }
};

struct IndexRoot;

/// A node of an ordered index: this header, then its entries in order.
///
///     leaf entry:   | copies | row |
///     inner entry:  | rows below | the first of them | child | a count for each tally |
///
/// Once built, only its two caches change.
struct IndexNode {
  uint8_t size;
  /// Zero for a leaf.
  uint8_t level;
  /// A leaf that was made as a whole tree; see LoneLeaves.
  bool is_lone;
  /// How many sets of peers lie below it, or 0 until that is asked.
  uint64_t peer_groups : 40;
  union {
    /// A list, empty at first. Their owners free them. A root gets none.
    NodeSummary* summaries;
    /// Of a lone leaf, and of the hole that it leaves.
    IndexRoot* owner;
    size_t hole_number;
  };
};

/// What the owner of a tree holds, at an address that does not change. Zero bytes are no rows.
struct IndexRoot {
  IndexNode* node;
  /// One of the rows, or null. The owner may set it, and each change clears it.
  const std::byte* bookmark;

  /// `copy` has the bytes of `node`, which is a leaf.
  void move_to(IndexNode* copy) {
    if (bookmark != nullptr) {
      bookmark =
          reinterpret_cast<std::byte*>(copy) + (bookmark - reinterpret_cast<std::byte*>(node));
    }
    node = copy;
  }
};

/// Which rows a count includes: all, or those in which one field is not NULL.
using Tally = size_t;
inline constexpr Tally kAllRows = ~size_t{0};

/// A run of entries of one level.
struct IndexEntries {
  std::byte* bytes = nullptr;
  size_t stride = 0;
  size_t size = 0;

  std::byte* at(size_t index) const { return bytes + index * stride; }
  int64_t& copies(size_t index) const { return *reinterpret_cast<int64_t*>(at(index)); }
  std::byte* row(size_t index) const { return at(index) + sizeof(int64_t); }

  int64_t total_copies(size_t begin, size_t end) const {
    int64_t total = 0;
    for (size_t index = begin; index < end; ++index) total += copies(index);
    return total;
  }
  /// The first entry from `begin` on whose row does not pass `is_before`, which is monotone.
  template <class IsBefore>
  size_t search(size_t begin, IsBefore is_before) const {
    size_t end = size;
    while (begin < end) {
      const size_t middle = (begin + end) / 2;
      if (is_before(row(middle))) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }
};

/// The layout of all nodes of one kind of index.
///
/// Threads: immutable.
class IndexFormat {
 public:
  /// Tally number i counts the rows in which `tallied_fields[i]` is not NULL.
  IndexFormat(SortLayout layout, std::vector<size_t> tallied_fields)
      : layout_(std::move(layout)), tallied_fields_(std::move(tallied_fields)) {}

  const SortLayout& layout() const { return layout_; }
  size_t tallies() const { return tallied_fields_.size(); }

  size_t stride(size_t level) const {
    return layout_.size() + sizeof(int64_t) * (level == 0 ? 1 : 2 + tallies());
  }
  /// The most entries in a node. A power of two.
  size_t capacity(size_t level) const {
    return std::clamp<size_t>(std::bit_floor(kNodeBytes / stride(level)), 8, 32);
  }
  /// The same for a leaf that is a whole tree, which thus needs no node above it for longer.
  size_t lone_capacity() const { return 2 * capacity(0); }

  IndexEntries entries(IndexNode* node) const {
    return {reinterpret_cast<std::byte*>(node + 1), stride(node->level), node->size};
  }
  /// These two are for inner entries.
  IndexNode*& child(const IndexEntries& entries, size_t index) const {
    return *reinterpret_cast<IndexNode**>(entries.row(index) + layout_.size());
  }
  int64_t& stored_count(const IndexEntries& entries, size_t index, Tally tally) const {
    return reinterpret_cast<int64_t*>(entries.row(index) + layout_.size())[1 + tally];
  }
  /// For a tally other than kAllRows.
  bool includes(Tally tally, const std::byte* row) const {
    return !layout_.is_null(tallied_fields_[tally], row);
  }
  /// The rows in or below an entry that `tally` includes.
  int64_t count(const IndexEntries& entries, size_t level, size_t index, Tally tally) const {
    if (tally == kAllRows) return entries.copies(index);
    if (level > 0) return stored_count(entries, index, tally);
    return includes(tally, entries.row(index)) ? entries.copies(index) : 0;
  }

 private:
  /// A change copies a node of each level, so they are small.
  static constexpr size_t kNodeBytes = 1024;

  SortLayout layout_;
  std::vector<size_t> tallied_fields_;
};

}  // namespace frun
