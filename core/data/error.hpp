#pragma once

#include <stdexcept>
#include <string_view>

namespace frun {

/// A failure while running (exit 1). The message is for the user, and names cause and place.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws a RunError that reads "`what`: <the text of errno>".
[[noreturn]] void throw_system_error(std::string_view what);

/// Reports a bug of our own, and aborts.
[[noreturn]] void fail_assertion(const char* condition, const char* file, int line);

}  // namespace frun

/// Holds in every build, so keep it out of loops over rows.
#define FRUN_ASSERT(condition) \
  ((condition) ? void() : ::frun::fail_assertion(#condition, __FILE__, __LINE__))
#define FRUN_UNREACHABLE() ::frun::fail_assertion("unreachable", __FILE__, __LINE__)
