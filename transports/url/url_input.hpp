#pragma once

namespace frun {

struct ConnectorRegistry;

void register_url_input(ConnectorRegistry& registry);

}  // namespace frun
