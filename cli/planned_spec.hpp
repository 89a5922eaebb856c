#pragma once

#include "cli/commands.hpp"
#include "cli/full_registry.hpp"
#include "core/runtime/run.hpp"

namespace frun {

/// The spec that the arguments name, with its connectors and its plan.
struct PlannedSpec {
  /// Throws a DiagnosticError with every fault.
  PlannedSpec(const Arguments& arguments, Purpose purpose);

  const ConnectorRegistry& registry = full_registry();
  Spec spec;
  Plan plan;
};

/// Of what a run of it allows, but its user may not intend.
void warn_of_settings(const Pipeline& pipeline);

/// `run_pipeline`, but what it throws holds no secrets.
RunOutcome run_without_secrets(PlannedSpec& planned, const std::stop_token& stop,
                               PipelineControl& control);

}  // namespace frun
