#pragma once

namespace frun {

struct ConnectorRegistry;

void register_csv_input(ConnectorRegistry& registry);
void register_csv_output(ConnectorRegistry& registry);

}  // namespace frun
