#include "cli/console.hpp"
#include "cli/planned_spec.hpp"

namespace frun {

int check_command(const Arguments& arguments) {
  const PlannedSpec planned(arguments, Purpose::Check);
  if (!planned.spec.pipeline.settings.quiet) {
    print_message(arguments.specs.front().string() + ": no faults\n");
  }
  return kExitDone;
}

}  // namespace frun
