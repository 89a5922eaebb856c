#pragma once

namespace frun {

struct ConnectorRegistry;

/// Lets replicas exchange rows through the Kafka connectors. The topic is as `runtime.repartition`
/// says. Unless that names brokers, they are reached as the spec's first Kafka connector does.
void register_repartition_topic(ConnectorRegistry& registry);

}  // namespace frun
