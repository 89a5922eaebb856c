#pragma once

#include <chrono>

#include "core/connector/config.hpp"

// Values with units. Each throws a DiagnosticError that points at the node.

namespace frun {

/// Such as "512MiB", "2 GB" or "4Gi". A bare number counts bytes.
size_t read_byte_size(const ConfigNode& node);
/// Such as "250ms", "5s" or "1m30s"; at most a year.
std::chrono::microseconds read_duration(const ConfigNode& node);
/// Such as "+05:30".
std::chrono::microseconds read_utc_offset(const ConfigNode& node);

}  // namespace frun
