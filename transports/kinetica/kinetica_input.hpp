#pragma once

namespace frun {

struct ConnectorRegistry;

void register_kinetica_input(ConnectorRegistry& registry);

}  // namespace frun
