#pragma once

namespace frun {

struct ConnectorRegistry;

void register_protobuf_input(ConnectorRegistry& registry);
void register_protobuf_output(ConnectorRegistry& registry);

}  // namespace frun
