#pragma once

#include "core/connector/registry.hpp"

namespace frun {

/// The JSON Schema (draft 7) of specs, from the declarations of their keys.
std::string spec_schema(const ConnectorRegistry& registry);

}  // namespace frun
