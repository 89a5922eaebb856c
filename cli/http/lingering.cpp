#include "cli/http/lingering.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace frun::http {
namespace {

constexpr std::chrono::seconds kLingerTime{5};
constexpr size_t kMaxLingeringSockets = 32;

/// Whether more may come.
bool discard_input(int socket) {
  std::array<char, size_t{64} << 10> discarded;
  const ssize_t size = recv(socket, discarded.data(), discarded.size(), MSG_DONTWAIT);
  return size > 0 || (size < 0 && errno == EAGAIN);
}

}  // namespace

LingeringSockets::Entry::Entry(LingeringSockets& owner, Descriptor duplicate)
    : loop(owner.loop_),
      socket(std::move(duplicate)),
      deadline(loop, [&owner, this] { owner.remove(*this); }) {
  deadline.start(kLingerTime);
  loop.watch(socket.get(), POLLIN, [&owner, this] {
    if (!discard_input(socket.get())) owner.remove(*this);
  });
}

void LingeringSockets::add(int socket) {
  if (entries_.size() == kMaxLingeringSockets) entries_.pop_front();
  if (Descriptor duplicate{fcntl(socket, F_DUPFD_CLOEXEC, 0)}) {
    entries_.emplace_back(*this, std::move(duplicate));
  }
}

void LingeringSockets::remove(const Entry& entry) {
  entries_.remove_if([address = &entry](const Entry& other) { return &other == address; });
}

}  // namespace frun::http
