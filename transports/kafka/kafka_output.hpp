#pragma once

namespace frun {

struct ConnectorRegistry;

void register_kafka_output(ConnectorRegistry& registry);

}  // namespace frun
