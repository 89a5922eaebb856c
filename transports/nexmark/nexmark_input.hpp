#pragma once

namespace frun {

struct ConnectorRegistry;

void register_nexmark_input(ConnectorRegistry& registry);

}  // namespace frun
