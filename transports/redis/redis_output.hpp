#pragma once

namespace frun {

struct ConnectorRegistry;

void register_redis_output(ConnectorRegistry& registry);

}  // namespace frun
