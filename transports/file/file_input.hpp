#pragma once

namespace frun {

struct ConnectorRegistry;

/// Adds file_input and stdin_input.
void register_file_inputs(ConnectorRegistry& registry);

}  // namespace frun
