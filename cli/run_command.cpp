#include "cli/console.hpp"
#include "cli/planned_spec.hpp"
#include "cli/signals.hpp"
#include "core/data/error.hpp"
#include "core/runtime/run.hpp"

namespace frun {

int run_command(const Arguments& arguments) {
  const SignalWatcher signals;
  PlannedSpec planned(arguments, Purpose::Run);
  Pipeline& pipeline = planned.spec.pipeline;
  if (pipeline.outputs.empty()) {
    print_message("warning: no view has an output; add a connector, or pass --print VIEW\n");
  }

  RunOutcome outcome;
  try {
    outcome = run_pipeline(pipeline, planned.plan, signals.token());
  } catch (const DiagnosticError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw RunError(pipeline.secrets.redact(error.what()));
  }
  if (!pipeline.settings.once || outcome.end == RunOutcome::End::OutputClosed) return kExitDone;
  if (outcome.end == RunOutcome::End::Stopped) return kExitSignal + signals.received();
  return outcome.rejected_records > 0 ? kExitRejects : kExitDone;
}

}  // namespace frun
