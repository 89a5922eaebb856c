#pragma once

#include "core/plan/plan.hpp"
#include "core/spec/spec.hpp"

namespace frun {

enum class Purpose : uint8_t {
  Run,      ///< Previews the inputs, and plans the views that have outputs.
  Explain,  ///< Previews the inputs, and plans every view but LOCAL ones.
  Check,    ///< As Explain, but assumes the best of every preview instead of making it.
  Test,     ///< Plans every view, for tables that take any change.
};

/// Plans a spec, and checks its outputs against the plan. Throws a DiagnosticError with all of
/// the spec's faults, old and new.
Plan plan_pipeline(Spec& spec, Purpose purpose);

/// What the output's format is to write. `plan` must have its view.
EncodeTarget encode_target(const Pipeline& pipeline, const Plan& plan,
                           const OutputConnector& output);

}  // namespace frun
