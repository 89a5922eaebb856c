#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/http/message.hpp"

namespace frun::http {

/// Decides from its headers whether a request may be served. Without a token, any local process
/// may ask, but no web page that the user's browser shows.
struct Guard {
  /// Gives a header's value by its name.
  using Headers = std::function<std::optional<std::string_view>(const char*)>;

  /// Empty if none is needed.
  std::string token;
  bool is_loopback = true;
  /// What the server was told to listen on, which a Host may name too.
  std::string host;

  /// Throws an ApiError. A health probe needs no token.
  void check(const Headers& headers, bool is_probe) const;
};

}  // namespace frun::http
