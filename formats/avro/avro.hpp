#pragma once

namespace frun {

struct ConnectorRegistry;

void register_avro_input(ConnectorRegistry& registry);
void register_avro_output(ConnectorRegistry& registry);

}  // namespace frun
