#pragma once

namespace frun {

struct ConnectorRegistry;

void register_raw_input(ConnectorRegistry& registry);
void register_raw_output(ConnectorRegistry& registry);

}  // namespace frun
