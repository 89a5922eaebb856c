#pragma once

#include <string>

#include "cli/export/survey.hpp"
#include "core/plan/plan.hpp"

// Each throws a DiagnosticError with all that keeps the spec from running there.

namespace frun {

/// A ConfigMap, a PersistentVolumeClaim and an indexed Job, as YAML documents.
std::string kubernetes_manifest(const Arguments& arguments);

/// The JSON template of a Transformer of the Raft Data Platform.
std::string transformer_manifest(const Arguments& arguments);

/// Refuses what no platform can run or no export may show, and plans the rest.
Plan plan_for_export(Survey& survey);

}  // namespace frun
