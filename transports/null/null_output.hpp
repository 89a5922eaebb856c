#pragma once

namespace frun {

struct ConnectorRegistry;

void register_null_output(ConnectorRegistry& registry);

}  // namespace frun
