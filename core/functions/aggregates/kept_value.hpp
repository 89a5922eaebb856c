#pragma once

#include <array>
#include <type_traits>

#include "core/data/state_heap.hpp"

namespace frun {

/// A value that state keeps, aligned to 8 bytes, with its own copy of a long string.
template <class T>
class KeptValue {
 public:
  KeptValue(const T& value, StateHeap& heap) {
    T kept = value;
    if constexpr (std::is_same_v<T, StringRef>) kept = heap.copy(value);
    store_unaligned(words_.data(), kept);
  }
  T get() const { return load_unaligned<T>(words_.data()); }
  void release(StateHeap& heap) const {
    if constexpr (std::is_same_v<T, StringRef>) heap.release(get());
  }

 private:
  std::array<uint64_t, (sizeof(T) + 7) / 8> words_{};
};

}  // namespace frun
