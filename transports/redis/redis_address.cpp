#include "transports/redis/redis_address.hpp"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include "core/connector/http_request.hpp"
#include "core/data/error.hpp"

namespace frun {

RedisAddress RedisAddress::parse(const std::string& url) {
  const bool tls = absl::StartsWithIgnoreCase(url, "rediss://");
  if (!tls && !absl::StartsWithIgnoreCase(url, "redis://")) {
    throw RunError("it must start with redis:// or rediss://");
  }
  const UrlParts parts = UrlParts::of(url);
  // The choice of Feldera's client, which changes nothing here.
  const bool names_protocol =
      parts.query.starts_with("protocol=") && !absl::StrContains(parts.query, '&');
  if (absl::StrContains(url, '#') || !(parts.query.empty() || names_protocol)) {
    throw RunError("it takes no options; in a password, write ? as %3F and # as %23");
  }
  RedisAddress address{
      .server = fmt::format("{}:{}", parts.host, parts.port.empty() ? "6379" : parts.port),
      .tls = tls,
      .user = percent_decoded(parts.user),
      .password = percent_decoded(parts.password)};
  if (parts.path.size() > 1 && !absl::SimpleAtoi(parts.path.substr(1), &address.database)) {
    throw RunError("its path must be the number of a database");
  }
  return address;
}

}  // namespace frun
