#pragma once

#include "core/spec/sections.hpp"
#include "core/spec/spec.hpp"

namespace frun {

inline constexpr const char* kTokenVariable = "FELDERA_RUN_TOKEN";

/// Whether `host` is "localhost" or a loopback address. Asks no name server.
bool is_loopback_host(const std::string& host);

/// Settles whether and where `pipeline`, whose connectors have been read, serves HTTP. Its token
/// becomes one of its secrets. Throws a DiagnosticError.
void choose_http_settings(const Flags& flags, const RuntimeSection& runtime, Pipeline& pipeline);

}  // namespace frun
