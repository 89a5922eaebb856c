#include "core/connector/warning.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace frun {

Warn warnings_of(std::string connector) {
  return [connector = std::move(connector)](std::string_view text) {
    // Unlike fmt::print, this does not throw when standard error is closed.
    std::fputs(fmt::format("warning: connector {}: {}\n", connector, text).c_str(), stderr);
  };
}

}  // namespace frun
