#pragma once

namespace frun {

struct ConnectorRegistry;

void register_xml_input(ConnectorRegistry& registry);

}  // namespace frun
