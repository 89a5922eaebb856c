#pragma once

namespace frun {

struct ConnectorRegistry;

void register_postgres_output(ConnectorRegistry& registry);

}  // namespace frun
