#pragma once

#include <algorithm>
#include <cstddef>

#include "core/data/types.hpp"

namespace frun {

/// The fewest bytes that hold `number` with its sign.
inline size_t twos_complement_size(int128 number) {
  size_t size = 1;
  for (int128 rest = number >> 7; rest != 0 && rest != -1; rest >>= 8) ++size;
  return size;
}

/// Its last `size` bytes, big-endian; with more than 16, the sign fills the rest.
inline char* write_twos_complement(char* at, int128 number, size_t size) {
  while (size-- > 0) *at++ = static_cast<char>(number >> std::min<size_t>(8 * size, 127));
  return at;
}

}  // namespace frun
