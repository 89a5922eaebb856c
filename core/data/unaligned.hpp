#pragma once

#include <cstring>

namespace frun {

template <class T>
T load_unaligned(const void* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

template <class T>
void store_unaligned(void* bytes, const T& value) {
  std::memcpy(bytes, static_cast<const void*>(&value), sizeof value);
}

}  // namespace frun
