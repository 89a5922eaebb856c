#pragma once

namespace frun {

struct ConnectorRegistry;

void register_datagen_input(ConnectorRegistry& registry);

}  // namespace frun
