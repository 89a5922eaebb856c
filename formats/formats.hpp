#pragma once

namespace frun {

struct ConnectorRegistry;

/// Registers every input and output format.
void register_formats(ConnectorRegistry& registry);

}  // namespace frun
