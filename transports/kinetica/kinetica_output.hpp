#pragma once

namespace frun {

struct ConnectorRegistry;

void register_kinetica_output(ConnectorRegistry& registry);

}  // namespace frun
