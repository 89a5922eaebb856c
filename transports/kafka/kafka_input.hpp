#pragma once

namespace frun {

struct ConnectorRegistry;

void register_kafka_input(ConnectorRegistry& registry);

}  // namespace frun
