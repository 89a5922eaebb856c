#pragma once

#include "cli/commands.hpp"

namespace frun {

/// The spec that the arguments name, with its connectors and its plan.
struct PlannedSpec {
  /// Throws a DiagnosticError with every fault.
  PlannedSpec(const Arguments& arguments, Purpose purpose);

  Spec spec;
  Plan plan;
};

}  // namespace frun
