#include "cli/http/guard.hpp"

#include <absl/strings/match.h>

#include "core/spec/http_settings.hpp"

namespace frun::http {
namespace {

/// The time taken depends on nothing but the size of `given`.
bool is_same_secret(std::string_view given, std::string_view secret) {
  volatile size_t difference = given.size() ^ secret.size();
  for (size_t i = 0; i < given.size(); ++i) {
    difference = difference | static_cast<uint8_t>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

std::string_view bearer_token(std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  if (!absl::EqualsIgnoreCase(std::string(authorization.substr(0, kScheme.size())), "bearer ")) {
    return {};
  }
  authorization.remove_prefix(kScheme.size());
  return authorization.substr(std::min(authorization.find_first_not_of(' '), authorization.size()));
}

/// The port is not checked, because a tunnel or a port forward changes it.
std::string without_port(std::string_view authority) {
  const size_t colon = authority.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && authority[colon] == ':') {
    authority = authority.substr(0, colon);
  }
  if (authority.starts_with('[') && authority.ends_with(']')) {
    authority = authority.substr(1, authority.size() - 2);
  }
  return std::string(authority);
}

bool is_foreign_page(const Guard::Headers& headers) {
  if (const auto origin = headers("Origin")) {
    const std::string given(*origin);
    const std::string own(headers("Host").value_or(""));
    return !absl::EqualsIgnoreCase(given, "http://" + own) &&
           !absl::EqualsIgnoreCase(given, "https://" + own);
  }
  // A link or an image sends no Origin, and GET /query can insert rows.
  const std::string_view site = headers("Sec-Fetch-Site").value_or("none");
  return site != "none" && site != "same-origin";
}

}  // namespace

void Guard::check(const Headers& headers, bool is_probe) const {
  if (const auto authority = headers("Host"); authority && is_loopback) {
    const std::string name = without_port(*authority);
    if (!is_loopback_host(name) && !absl::EqualsIgnoreCase(name, host)) {
      throw ApiError(Status::Forbidden, "ForeignHost",
                     "a server on loopback answers only to a Host of localhost or its address");
    }
  }
  if (is_foreign_page(headers)) {
    throw ApiError(Status::Forbidden, "ForeignOrigin", "web pages may not call this server");
  }
  if (token.empty() || is_probe) return;
  if (!is_same_secret(bearer_token(headers("Authorization").value_or("")), token)) {
    throw ApiError(Status::Unauthorized, "Unauthorized",
                   "this server needs its token, as \"Authorization: Bearer TOKEN\"");
  }
}

}  // namespace frun::http
