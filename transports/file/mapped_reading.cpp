#include "transports/file/mapped_reading.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/data/pages.hpp"

namespace frun {
namespace {

/// Mapped pages count as the process's memory until their window goes.
constexpr size_t kWindowBytes = 4 * kHugePageSize;

void report_lost_page(int /*signal*/) {
  constexpr std::string_view kMessage =
      "error: an input file was truncated, or its disk failed, while it was being read\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(1);
}

}  // namespace

size_t lend_mapped_file(const InputFile& file, size_t limit, Feed& feed,
                        const std::stop_token& stop) {
  const size_t start = file.position();
  const size_t end = start + std::min(limit, std::max(file.size(), start) - start);
  size_t at = start;
  while (end - at > kHugePageSize && !stop.stop_requested()) {
    const size_t lead = at % kHugePageSize;
    const size_t size = std::min(kWindowBytes, end - (at - lead));
    std::signal(SIGBUS, report_lost_page);
    void* mapping = mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file.descriptor(),
                         static_cast<off_t>(at - lead));
    if (mapping == MAP_FAILED) break;
    const Keepalive window(mapping, [size](void* address) { munmap(address, size); });
    const size_t taken =
        feed.lend({static_cast<const char*>(mapping) + lead, size - lead - kChunkPadding}, window);
    if (taken == 0) break;
    at += taken;
  }
  file.seek(at);
  return at - start;
}

}  // namespace frun
