#include "core/data/pages.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace frun {
namespace {

std::byte* map_huge_pages(size_t size) {
  // Map one huge page more than needed, and keep the aligned part.
  void* mapping = mmap(nullptr, size + kHugePageSize, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePageSize;
  std::byte* aligned = static_cast<std::byte*>(mapping) + lead;
  if (lead != 0) munmap(mapping, lead);
  munmap(aligned + size, kHugePageSize - lead);
  madvise(aligned, size, MADV_HUGEPAGE);
  return aligned;
}

}  // namespace

Pages::Pages(size_t size, Fill fill) {
  note_allocation(size);
  std::byte* bytes = nullptr;
  if (size < kHugePageSize) {
    bytes = fill == Fill::Zero ? new std::byte[size]() : new std::byte[size];
  } else {
    size = (size + kHugePageSize - 1) / kHugePageSize * kHugePageSize;
    bytes = map_huge_pages(size);
  }
  MemoryAccount account = AccountScope::current();
  if (account) *account += size;
  bytes_ = {bytes, Release{size, std::move(account)}};
}

void Pages::Release::operator()(std::byte* bytes) const {
  if (account) *account -= size;
  if (size < kHugePageSize) {
    delete[] bytes;
  } else {
    munmap(bytes, size);
  }
}

}  // namespace frun
