#pragma once

#include <cstddef>
#include <memory>

#include "core/data/memory.hpp"

namespace frun {

inline constexpr size_t kHugePageSize = size_t{2} << 20;

/// An owned block of memory. Large ones lie on huge pages where the system gives them, which
/// spares random probes most of their TLB misses. It is charged to the thread's AccountScope.
class Pages {
 public:
  enum class Fill : bool { Undefined, Zero };

  Pages() = default;
  Pages(size_t size, Fill fill);

  std::byte* data() const { return bytes_.get(); }

 private:
  struct Release {
    size_t size;
    MemoryAccount account;
    void operator()(std::byte* bytes) const;
  };

  std::unique_ptr<std::byte, Release> bytes_;
};

}  // namespace frun
