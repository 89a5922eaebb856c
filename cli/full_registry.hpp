#pragma once

#include "core/connector/registry.hpp"
#include "formats/formats.hpp"
#include "transports/transports.hpp"

namespace frun {

/// Every transport and format. It is inline so that tests, which do not link the commands, have it.
inline const ConnectorRegistry& full_registry() {
  static const ConnectorRegistry registry = [] {
    ConnectorRegistry all;
    register_formats(all);
    register_transports(all);
    return all;
  }();
  return registry;
}

}  // namespace frun
