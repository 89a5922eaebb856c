#include <csignal>

#include "cli/http/service.hpp"
#include "cli/planned_spec.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "core/runtime/control/pipeline_control.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {

int run_command(const Arguments& arguments) {
  const SignalWatcher signals;
  PlannedSpec planned(arguments, Purpose::Run);
  const Pipeline& pipeline = planned.spec.pipeline;
  if (pipeline.outputs.empty() && !pipeline.settings.http) {
    warn("no view has an output; add a connector, or pass --print VIEW", pipeline.secrets);
  }
  warn_of_settings(pipeline);

  PipelineControl control(pipeline, planned.registry);
  std::optional<http::Service> service;
  if (pipeline.settings.http) service.emplace(pipeline, control, planned.registry, signals.token());
  const ProgressDisplay progress(pipeline, control);
  const RunOutcome outcome = run_without_secrets(planned, signals.token(), control);
  if (service) service->rethrow_failure();

  if (arguments.fail_on_signal && outcome.end == RunOutcome::End::Stopped &&
      signals.received() != 0) {
    return kExitSignal + signals.received();
  }
  if (!pipeline.settings.once || outcome.end == RunOutcome::End::OutputClosed) return kExitDone;
  if (outcome.end == RunOutcome::End::Stopped) {
    return kExitSignal + (control.was_stopped() ? SIGTERM : signals.received());
  }
  return outcome.rejected_records > 0 ? kExitRejects : kExitDone;
}

}  // namespace frun
