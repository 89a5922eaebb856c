#include "core/data/memory.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "core/data/allocation_watch.hpp"

namespace frun {
namespace {

constexpr size_t kBytesBetweenMeasurements = size_t{16} << 20;

std::atomic<size_t> memory_limit = 0;

}  // namespace

size_t resident_bytes() {
  size_t total = 0;
  size_t resident = 0;
  size_t shared = 0;
  std::ifstream("/proc/self/statm") >> total >> resident >> shared;
  return (resident - shared) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

void set_memory_limit(size_t bytes) { memory_limit = bytes; }

void note_allocation(size_t bytes) {
  thread_local size_t unmeasured = 0;
  if ((unmeasured += bytes) < kBytesBetweenMeasurements) return;
  unmeasured = 0;
  AllocationWatch::run_check();
  const size_t limit = memory_limit;
  if (const size_t used = limit == 0 ? 0 : resident_bytes(); used > limit) {
    throw MemoryExhausted(fmt::format("out of memory: the run holds {}, and max_memory is {}",
                                      format_bytes(used), format_bytes(limit)));
  }
}

std::string format_bytes(size_t bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

}  // namespace frun
