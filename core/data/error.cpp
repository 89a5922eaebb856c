#include "core/data/error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace frun {

void throw_system_error(std::string_view what) {
  const std::string cause = std::generic_category().message(errno);
  throw RunError(fmt::format("{}: {}", what, cause));
}

void fail_assertion(const char* condition, const char* file, int line) {
  fmt::print(stderr, "feldera-run: internal error at {}:{}: {}\n", file, line, condition);
  std::abort();
}

}  // namespace frun
