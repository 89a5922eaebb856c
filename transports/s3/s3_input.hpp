#pragma once

namespace frun {

struct ConnectorRegistry;

void register_s3_input(ConnectorRegistry& registry);

}  // namespace frun
