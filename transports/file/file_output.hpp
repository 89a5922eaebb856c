#pragma once

namespace frun {

struct ConnectorRegistry;

/// Adds file_output and stdout_output.
void register_file_outputs(ConnectorRegistry& registry);

}  // namespace frun
