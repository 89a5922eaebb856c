#pragma once

namespace frun {

struct ConnectorRegistry;

void register_json_input(ConnectorRegistry& registry);
void register_json_output(ConnectorRegistry& registry);

}  // namespace frun
