#pragma once

namespace frun {

struct ConnectorRegistry;

void register_postgres_cdc_input(ConnectorRegistry& registry);

}  // namespace frun
