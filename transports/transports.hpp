#pragma once

namespace frun {

struct ConnectorRegistry;

/// Adds every transport.
void register_transports(ConnectorRegistry& registry);

}  // namespace frun
