#pragma once

namespace frun {

struct ConnectorRegistry;

void register_webhook_output(ConnectorRegistry& registry);

}  // namespace frun
