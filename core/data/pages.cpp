#include "core/data/pages.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace frun {

Pages::Pages(size_t size, Fill fill) {
  if (size < kHugePageSize) {
    bytes_ = {fill == Fill::Zero ? new std::byte[size]() : new std::byte[size], Release{0}};
    return;
  }
  size = (size + kHugePageSize - 1) / kHugePageSize * kHugePageSize;
  // Map one huge page more than needed, and keep the aligned part.
  void* mapping = mmap(nullptr, size + kHugePageSize, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePageSize;
  std::byte* aligned = static_cast<std::byte*>(mapping) + lead;
  if (lead != 0) munmap(mapping, lead);
  munmap(aligned + size, kHugePageSize - lead);
  madvise(aligned, size, MADV_HUGEPAGE);
  bytes_ = {aligned, Release{size}};
}

void Pages::Release::operator()(std::byte* bytes) const {
  if (mapped_size == 0) {
    delete[] bytes;
  } else {
    munmap(bytes, mapped_size);
  }
}

}  // namespace frun
