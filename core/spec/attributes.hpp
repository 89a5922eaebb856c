#pragma once

#include "core/spec/pipeline.hpp"
#include "core/spec/sections.hpp"

// What a connector's attributes mean for its table or view. `connector` is the map that `section`
// was read from, for the places of faults.

namespace frun {

/// Feldera writes a connector out with the attributes of both directions. Those that it left at
/// their defaults count as not given.
ConfigNode without_feldera_defaults(ConfigNode connector);

/// Adds to the input's signature, which must have been set.
void apply_input_attributes(const ConnectorSection& section, const ConfigNode& connector,
                            const Table& table, const RunSettings& settings, InputConnector& input,
                            Diagnostics& diagnostics);

void apply_output_attributes(const ConnectorSection& section, const ConfigNode& connector,
                             const View& view, OutputConnector& output, Diagnostics& diagnostics);

}  // namespace frun
