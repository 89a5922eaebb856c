#include "cli/http/listener.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>

#include "core/data/error.hpp"
#include "core/spec/http_settings.hpp"

namespace frun::http {
namespace {

struct NumericAddress {
  NumericAddress(const sockaddr* address, socklen_t size) {
    getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
    text = fmt::format(fmt::runtime(address->sa_family == AF_INET6 ? "[{}]:{}" : "{}:{}"),
                       host.data(), port.data());
  }

  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  std::string text;
};

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

AddressList resolve(const std::string& host, uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int fault = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw RunError(fmt::format("cannot listen on \"{}\": {}", host, gai_strerror(fault)));
  }
  return {found, freeaddrinfo};
}

/// Of a name with both kinds, IPv4 is the one that every client can reach.
const addrinfo& preferred(const AddressList& list) {
  for (const addrinfo* entry = list.get(); entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return *entry;
  }
  return *list;
}

}  // namespace

Listener::Listener(const std::string& host, uint16_t port) {
  const AddressList list = resolve(host, port);
  const addrinfo& chosen = preferred(list);
  const NumericAddress wanted(chosen.ai_addr, chosen.ai_addrlen);
  address_ = wanted.text;
  is_loopback_ = is_loopback_host(wanted.host.data());

  socket_ = Descriptor(socket(chosen.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  // A restart need not wait for the last run's connections to expire.
  const int on = 1;
  sockaddr_storage storage{};
  auto* bound = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  if (!socket_ || setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(socket_.get(), chosen.ai_addr, chosen.ai_addrlen) != 0 ||
      getsockname(socket_.get(), bound, &size) != 0) {
    fail();
  }
  address_ = NumericAddress(bound, size).text;
}

Descriptor Listener::open() {
  if (listen(socket_.get(), SOMAXCONN) != 0) fail();
  return std::move(socket_);
}

void Listener::fail() const {
  if (errno != EADDRINUSE) throw_system_error("cannot listen on " + address_);
  throw RunError(fmt::format(
      "cannot listen on {}: the port is in use; choose another with --listen HOST:PORT", address_));
}

}  // namespace frun::http
