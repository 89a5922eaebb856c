#include "transports/file/mapped_reading.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <utility>
#include <vector>

#include "core/data/pages.hpp"

namespace frun {
namespace {

/// Mapped pages count as the process's memory until their window goes.
constexpr size_t kWindowBytes = 4 * kHugePageSize;
/// The kernel maps this much around a page that is touched.
constexpr size_t kFaultAroundBytes = size_t{64} << 10;

/// A mapping, with what to say if its pages are lost.
struct MappedWindow {
  MappedWindow(const char* start, size_t size, const std::string& name);
  MappedWindow(const MappedWindow&) = delete;
  MappedWindow& operator=(const MappedWindow&) = delete;
  ~MappedWindow();

  const char* start;
  size_t size;
  std::string message;
  MappedWindow* next = nullptr;
};

/// A spin lock, which a signal handler may take: no thread reads a window while it holds it.
std::atomic_flag mapped_windows_busy;
MappedWindow* mapped_windows = nullptr;

void lock_mapped_windows() {
  while (mapped_windows_busy.test_and_set()) sched_yield();
}

MappedWindow::MappedWindow(const char* start, size_t size, const std::string& name)
    : start(start),
      size(size),
      message("error: " + name + " was truncated, or its disk failed, while it was being read\n") {
  lock_mapped_windows();
  next = std::exchange(mapped_windows, this);
  mapped_windows_busy.clear();
}

MappedWindow::~MappedWindow() {
  lock_mapped_windows();
  MappedWindow** link = &mapped_windows;
  while (*link != this) link = &(*link)->next;
  *link = next;
  mapped_windows_busy.clear();
  munmap(const_cast<char*>(start), size);
}

void report_lost_page(int signal, siginfo_t* info, void* /*context*/) {
  lock_mapped_windows();  // For good, so that only one thread reports.
  const auto* address = static_cast<const char*>(info->si_addr);
  for (const MappedWindow* window = mapped_windows; window != nullptr; window = window->next) {
    if (address < window->start || address >= window->start + window->size) continue;
    [[maybe_unused]] const ssize_t written =
        write(STDERR_FILENO, window->message.data(), window->message.size());
    _exit(1);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void catch_lost_pages() {
  struct sigaction action = {};
  action.sa_sigaction = report_lost_page;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

/// Spares the workers the faults, for half of what MAP_POPULATE costs.
void fault_in(const MappedWindow& window) {
  const volatile char* bytes = window.start;
  for (size_t at = 0; at < window.size; at += kFaultAroundBytes) static_cast<void>(bytes[at]);
}

}  // namespace

size_t lend_mapped_file(const InputFile& file, size_t start, size_t end, Feed& feed,
                        const std::stop_token& stop) {
  size_t at = start;
  // Held so that this thread unmaps them, and not the one that all workers wait for.
  std::vector<std::shared_ptr<MappedWindow>> lent;
  while (end > at + kHugePageSize && !stop.stop_requested()) {
    const size_t lead = at % kHugePageSize;
    const size_t size = std::min(kWindowBytes, end - (at - lead));
    std::erase_if(lent, [](const auto& window) { return window.use_count() == 1; });
    catch_lost_pages();
    void* mapping = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(),
                         static_cast<off_t>(at - lead));
    if (mapping == MAP_FAILED) break;
    const auto window =
        std::make_shared<MappedWindow>(static_cast<const char*>(mapping), size, file.name());
    fault_in(*lent.emplace_back(window));
    const size_t taken = feed.lend({window->start + lead, size - lead - kChunkPadding}, window);
    if (taken == 0) break;
    at += taken;
  }
  return at;
}

}  // namespace frun
