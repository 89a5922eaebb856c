#include "core/connector/descriptor.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/data/error.hpp"

namespace frun {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Wakeup::Wakeup() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) throw_system_error("cannot create an event descriptor");
}

void Wakeup::signal() const { eventfd_write(event_.get(), 1); }

void Wakeup::clear() const {
  eventfd_t signals = 0;
  eventfd_read(event_.get(), &signals);
}

Waiter::Waiter(const std::stop_token& stop) : on_stop_(stop, [this] { stopped_.signal(); }) {}

Waiter::Woken Waiter::wait(int descriptor, std::optional<std::chrono::milliseconds> timeout) const {
  std::array<pollfd, 2> watched{{{stopped_.descriptor(), POLLIN}, {descriptor, POLLIN}}};
  const int timeout_ms = timeout ? static_cast<int>(timeout->count()) : -1;
  while (poll(watched.data(), watched.size(), timeout_ms) < 0) {
    if (errno != EINTR) throw_system_error("cannot wait for input");
  }
  if (watched[0].revents != 0) return Woken::Stopped;
  return watched[1].revents != 0 ? Woken::Readable : Woken::TimedOut;
}

}  // namespace frun
