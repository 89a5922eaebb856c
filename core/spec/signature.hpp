#pragma once

#include <string>

#include "core/connector/config.hpp"

namespace frun {

/// Text that is equal for two formats or generators that make the same of the same input: the name,
/// and a hash of the options. Their order, credentials, addresses and tuning do not count.
std::string component_signature(const std::string& name, const ConfigNode& config);

}  // namespace frun
