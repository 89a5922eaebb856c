#pragma once

#include "core/spec/sections.hpp"
#include "core/spec/spec.hpp"

// How a pipeline runs, from the flags over the spec's `runtime`. For HTTP, see http_settings.hpp.

namespace frun {

std::string default_pipeline_name(const std::filesystem::path& spec_file);
/// The name is part of file names. Throws a DiagnosticError.
std::string checked_pipeline_name(const ConfigNode& name);

/// All that needs only the pipeline's name and its replica.
void choose_run_settings(const Flags& flags, const RuntimeSection& runtime, Pipeline& pipeline);
/// Whether and where it keeps state, once its inputs and its HTTP settings are known. Throws a
/// DiagnosticError.
void choose_state_folder(const Flags& flags, const RuntimeSection& runtime, Pipeline& pipeline);

}  // namespace frun
