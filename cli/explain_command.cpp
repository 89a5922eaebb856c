#include "cli/console.hpp"
#include "cli/planned_spec.hpp"

namespace frun {

int explain_command(const Arguments& arguments) {
  const PlannedSpec planned(arguments, Purpose::Explain);
  const Pipeline& pipeline = planned.spec.pipeline;
  print_result(pipeline.secrets.redact(explain_plan(pipeline.program, planned.plan)));
  return kExitDone;
}

}  // namespace frun
