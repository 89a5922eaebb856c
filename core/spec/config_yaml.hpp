#pragma once

#include "core/connector/config.hpp"

namespace frun {

/// Anchors and aliases copy no more than this, in all.
inline constexpr size_t kMaxAliasBytes = size_t{64} << 20;

/// Reads one YAML document, with aliases and merge keys (`<<`) expanded. Throws a DiagnosticError
/// for bad syntax, and appends lesser faults.
ConfigNode parse_yaml_config(const SourceText::Ptr& source, Diagnostics& diagnostics);

}  // namespace frun
