#include "cli/planned_spec.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {

int check_command(const Arguments& arguments) {
  const PlannedSpec planned(arguments, Purpose::Check);
  if (!planned.spec.pipeline.settings.quiet) {
    inform(arguments.specs.front().string() + ": no faults");
  }
  return kExitDone;
}

}  // namespace frun
