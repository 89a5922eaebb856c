#include "core/runtime/warnings.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace frun {

void warn(std::string_view text, const Secrets& secrets) {
  // Unlike fmt::print, this does not throw when standard error is closed.
  std::fputs(secrets.redact(fmt::format("warning: {}\n", text)).c_str(), stderr);
}

Warn warnings_of(std::string connector, const Secrets& secrets) {
  return [connector = std::move(connector), &secrets](std::string_view text) {
    warn(fmt::format("connector {}: {}", connector, text), secrets);
  };
}

}  // namespace frun
