#pragma once

#include <string>

#include "core/connector/descriptor.hpp"

namespace frun::http {

/// A TCP port that is bound at once, so that one in use is found before any work, and opened later.
class Listener {
 public:
  /// Port 0 takes a free one. Throws a RunError.
  Listener(const std::string& host, uint16_t port);

  bool is_loopback() const { return is_loopback_; }
  /// As bound, such as "127.0.0.1:8080" or "[::1]:41234".
  const std::string& address() const { return address_; }

  /// Starts to take connections, and gives up the socket.
  Descriptor open();

 private:
  [[noreturn]] void fail() const;

  Descriptor socket_;
  std::string address_;
  bool is_loopback_ = false;
};

}  // namespace frun::http
