#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/connector/descriptor.hpp"
#include "transports/redis/redis_address.hpp"

namespace frun {

class CurlTransfer;

/// A TCP or TLS connection. libcurl makes it, because Debian 12's hiredis has no TLS.
///
/// Failures are TransientErrors, or RunErrors as for a bad certificate, and hold only the cause.
class RedisSocket {
 public:
  /// Each wait, here and later, fails after `timeout`. `stop` ends only the wait to connect.
  RedisSocket(const RedisAddress& address, std::chrono::seconds timeout, std::stop_token stop);
  ~RedisSocket();

  void send(std::string_view bytes);
  /// Waits for at least one byte.
  size_t receive(std::span<char> room);
  /// While no reply is due: whether the server has hung up, or is about to.
  bool is_closed() const;

 private:
  /// False if the call that gave `code` must be made again.
  bool succeeded(int code, bool writes) const;

  std::chrono::seconds timeout_;
  std::stop_token stop_;
  std::unique_ptr<CurlTransfer> transfer_;
  int descriptor_ = -1;
  Waiter waiter_{std::stop_token()};
};

}  // namespace frun
