#pragma once

#include <cstddef>
#include <cstdint>

namespace frun {

inline constexpr size_t kCacheLine = 64;

/// Starts to load the line of any address, valid or not. Use this and never the builtin: GCC takes
/// a function that only prefetches for one without effect, and drops calls to it.
[[gnu::always_inline]] inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

/// The same for every line of `size` bytes.
inline void prefetch_bytes(const void* start, size_t size) {
  const auto first = reinterpret_cast<uintptr_t>(start);
  for (uintptr_t line = first & -kCacheLine; line < first + size; line += kCacheLine) {
    prefetch_line(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
  }
}

}  // namespace frun
