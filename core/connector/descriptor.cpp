#include "core/connector/descriptor.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/data/error.hpp"

namespace frun {
namespace {

Waiter::Woken poll_until_stopped(const Wakeup& stopped, pollfd first, pollfd second,
                                 std::optional<std::chrono::milliseconds> timeout) {
  using Woken = Waiter::Woken;
  std::array<pollfd, 3> watched{{{stopped.descriptor(), POLLIN}, first, second}};
  const int timeout_ms = timeout ? static_cast<int>(timeout->count()) : -1;
  while (poll(watched.data(), watched.size(), timeout_ms) < 0) {
    if (errno != EINTR) throw_system_error("cannot wait for input");
  }
  if (watched[0].revents != 0) return Woken::Stopped;
  return (watched[1].revents | watched[2].revents) != 0 ? Woken::Readable : Woken::TimedOut;
}

}  // namespace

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
  return poll_until_stopped(stopped_, {descriptor, POLLIN}, {-1}, timeout);
}

Waiter::Woken Waiter::wait_for_either(int first, int second) const {
  return poll_until_stopped(stopped_, {first, POLLIN}, {second, POLLIN}, std::nullopt);
}

Waiter::Woken Waiter::wait_to_write(int descriptor, std::chrono::milliseconds timeout) const {
  return poll_until_stopped(stopped_, {descriptor, POLLOUT}, {-1}, timeout);
}

}  // namespace frun
