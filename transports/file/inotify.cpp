#include "transports/file/inotify.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/data/error.hpp"

namespace frun {

Inotify::Inotify(const std::filesystem::path& subject)
    : failure_("cannot watch " + subject.string()),
      descriptor_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
  if (!descriptor_) throw_system_error(failure_);
}

int Inotify::watch(const std::filesystem::path& path, uint32_t events) {
  const int watch = inotify_add_watch(descriptor(), path.c_str(), events);
  if (watch >= 0 || errno == ENOENT) return watch;
  if (errno == ENOSPC) {
    throw RunError(failure_ + ": the limit fs.inotify.max_user_watches is reached");
  }
  throw_system_error(failure_);
}

void Inotify::forget(int watch) { inotify_rm_watch(descriptor_.get(), watch); }

void Inotify::take(const std::function<void(const inotify_event&)>& on_event) {
  alignas(inotify_event) std::array<char, 4096> buffer;
  for (;;) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor(), buffer.data(), buffer.size()));
    if (size < 0 && errno == EAGAIN) return;
    if (size < 0) throw_system_error(failure_);
    for (const char* next = buffer.data(); next < buffer.data() + size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(next);
      on_event(event);
      next += sizeof(event) + event.len;
    }
  }
}

}  // namespace frun
