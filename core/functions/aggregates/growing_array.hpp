#pragma once

#include <algorithm>
#include <span>

#include "core/data/packed_bytes.hpp"
#include "core/data/state_heap.hpp"

namespace frun {

/// An array in a StateHeap that is zero at every index, negative ones too, and holds only the range
/// that was written. Zero bytes are an array with no such range.
template <class T>
class GrowingArray {
 public:
  /// The cells that are held, from index `first()` on.
  std::span<const T> cells() const { return {cells_, static_cast<size_t>(size_)}; }
  int first() const { return first_; }

  /// The `count` cells from index `first` on, to be written.
  T* cover(int first, int count, StateHeap& heap) {
    if (count == 0) return nullptr;
    if (first < first_ || first + count > first_ + size_) grow(first, first + count, heap);
    return cells_ + (first - first_);
  }

  /// Calls `combine(cell, other's cell)` for each cell that `other` holds.
  template <class Combine>
  void merge(const GrowingArray& other, StateHeap& heap, Combine combine) {
    T* cells = cover(other.first_, other.size_, heap);
    for (const T& cell : other.cells()) combine(*cells++, cell);
  }

  void destroy(StateHeap& heap) {
    if (cells_ != nullptr) heap.recycle(cells_, size_ * sizeof(T));
  }

  /// Cells are saved as they lie in memory.
  void save(Packer& out) const {
    out.put(first_, size_);
    if (size_ != 0) out.put_bytes(cells_, size_ * sizeof(T));
  }
  void restore(Unpacker& in, StateHeap& heap) {
    const auto first = in.take<int32_t>();
    const auto count = in.take<int32_t>();
    if (count != 0) in.copy_to(cover(first, count, heap), count * sizeof(T));
  }

 private:
  void grow(int begin, int end, StateHeap& heap) {
    if (cells_ != nullptr) {
      begin = std::min(begin, first_);
      end = std::max(end, first_ + size_);
    }
    auto* cells = reinterpret_cast<T*>(heap.allocate((end - begin) * sizeof(T)));
    std::fill_n(cells, end - begin, T{});
    if (cells_ != nullptr) std::copy_n(cells_, size_, cells + (first_ - begin));
    destroy(heap);
    cells_ = cells;
    first_ = begin;
    size_ = end - begin;
  }

  T* cells_;
  int32_t first_;
  int32_t size_;
};

}  // namespace frun
