#pragma once

#include <vector>

#include "core/data/state_heap.hpp"
#include "core/state/index_node.hpp"

namespace frun {

/// Holds the trees of an ordered index that are a single leaf, each in just the bytes that it
/// needs.
///
/// Leaves of one size lie side by side in pages. Groups tend to grow together, and so leave holes
/// that no later leaf fits. Then the last leaves of that size move into the holes, and their pages
/// go to other sizes.
///
/// Cost:    amortized O(1) for each leaf.
/// Threads: owned by one partition.
class LoneLeaves {
 public:
  explicit LoneLeaves(const IndexFormat& format);

  /// A leaf whose entries are yet to be written. Its `owner` is kept pointing to it.
  IndexNode* make(size_t entries, IndexRoot& owner);
  /// The leaf stays readable until `forget_retired`.
  void retire(IndexNode* leaf) { retired_.push_back(leaf); }
  /// May move any leaf.
  void forget_retired();

 private:
  /// The places for leaves of one size. All but those at the end of the last page are in use, by a
  /// leaf or as a hole.
  struct Shelf {
    size_t leaf_bytes;
    size_t leaves_per_page;
    std::vector<std::byte*> pages;
    size_t used_in_last_page = 0;
    std::vector<IndexNode*> holes;
    /// Within `forget_retired`: how many no leaf has taken since the last call.
    size_t idle_holes = 0;

    IndexNode* last() const {
      return reinterpret_cast<IndexNode*>(pages.back() + (used_in_last_page - 1) * leaf_bytes);
    }
  };

  IndexNode* append(Shelf& shelf);
  /// Leaves one hole less.
  void shrink(Shelf& shelf);

  size_t stride_;
  size_t page_bytes_;
  StateHeap pages_;
  /// By the number of entries.
  std::vector<Shelf> shelves_;
  std::vector<IndexNode*> retired_;
};

}  // namespace frun
