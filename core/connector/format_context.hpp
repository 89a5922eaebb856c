#pragma once

#include <exception>
#include <stop_token>

#include "core/connector/warning.hpp"

namespace frun {

/// What a format needs while it waits for the outside world, such as a schema registry.
struct FormatContext {
  /// Tells the user of trouble that is being retried.
  Warn warn = [](std::string_view /*text*/) {};
  std::stop_token stop;
  /// The run is meant to end, so retries must too.
  bool once = true;
};

/// Thrown by a Framer whose wait was ended by `FormatContext::stop`. The input ends as if its
/// source had stopped before the message or the record at hand.
class ReadingStopped : public std::exception {};

}  // namespace frun
