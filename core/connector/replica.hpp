#pragma once

#include <cstdint>

namespace frun {

/// Which of the processes that share a pipeline this one is.
struct Replica {
  uint32_t index = 0;
  uint32_t count = 1;

  bool is_alone() const { return count == 1; }
  /// Whether the thing with this number or hash, such as a partition, falls to it.
  bool owns(uint64_t number) const { return number % count == index; }

  bool operator==(const Replica&) const = default;
};

}  // namespace frun
