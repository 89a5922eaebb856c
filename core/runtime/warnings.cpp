#include "core/runtime/warnings.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace frun {

void inform(const std::string& text) {
  // Unlike fmt::print, this does not throw when standard error is closed.
  std::fputs((text + '\n').c_str(), stderr);
}

void warn(std::string_view text, const Secrets& secrets) {
  inform(secrets.redact(fmt::format("warning: {}", text)));
}

Warn warnings_of(std::string connector, const Secrets& secrets) {
  return [connector = std::move(connector), &secrets](std::string_view text) {
    warn(fmt::format("connector {}: {}", connector, text), secrets);
  };
}

}  // namespace frun
