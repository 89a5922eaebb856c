#pragma once

#include <cstdint>
#include <string>

namespace frun {

/// What a connection string says.
struct RedisAddress {
  /// HOST:PORT, which messages may show.
  std::string server;
  bool tls = false;
  std::string user;
  std::string password;
  uint32_t database = 0;

  /// Reads `redis[s]://[USER][:PASSWORD@]HOST[:PORT][/DATABASE]`. Throws a RunError that quotes
  /// none of it.
  static RedisAddress parse(const std::string& url);
};

}  // namespace frun
