#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/diagram.hpp"
#include "cli/planned_spec.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "core/plan/replicas/distribute.hpp"
#include "core/runtime/control/pipeline_control.hpp"
#include "core/runtime/profile.hpp"
#include "core/runtime/run.hpp"
#include "core/runtime/terminal_text.hpp"
#include "core/spec/consumer_groups.hpp"

namespace frun {
namespace {

std::string time_of(const OperatorProfile& profile) {
  return format_seconds(static_cast<double>(profile.nanoseconds) / 1e9);
}

std::string measurements(const OperatorProfile& profile) {
  const std::string text =
      fmt::format("measured: rows {}, time {}", format_count(profile.rows_out), time_of(profile));
  return profile.state_bytes == 0 ? text : text + ", state " + format_bytes(profile.state_bytes);
}

PlanNotes notes_of(const CircuitProfile& profile) {
  PlanNotes notes;
  for (const OperatorProfile* table : profile.tables) {
    notes.tables.emplace(notes.tables.size(), measurements(*table));
  }
  for (const auto& [node, measured] : profile.nodes) notes.nodes[node] = measurements(*measured);
  return notes;
}

/// Empty for one process.
std::string explain_replicas(const Pipeline& pipeline, const Plan& plan) {
  const uint32_t replicas = pipeline.settings.replica.count;
  if (replicas == 1) return {};
  const size_t stages = stage_count(plan);
  std::string text =
      stages == 1 ? fmt::format("{} replicas, 1 stage\n  topic: none\n", replicas)
                  : fmt::format("{0} replicas, {1} stages\n  topic: {2}, with {0} partitions\n",
                                replicas, stages, pipeline.repartition.value().name);
  constexpr std::array kShares{"whole in every replica", "split", "only in replica 0"};
  for (const InputConnector& input : pipeline.inputs) {
    text += fmt::format("  input {}: {}\n", input.name, kShares[static_cast<size_t>(input.share)]);
  }
  return text + '\n';
}

void print_plan(const PlannedSpec& planned, PlanFormat format, const PlanNotes& notes = {},
                const std::string& footer = {}) {
  const Pipeline& pipeline = planned.spec.pipeline;
  if (format == PlanFormat::Text) {
    const std::string text = explain_replicas(pipeline, planned.plan) +
                             explain_plan(pipeline.program, planned.plan, notes);
    print_result(printable(pipeline.secrets.redact(text), "\n") + footer);
    return;
  }
  const Diagram diagram(pipeline, planned.plan, notes);
  print_result(format == PlanFormat::Dot ? diagram.dot() : diagram.mermaid());
}

/// Runs the pipeline without its outputs.
RunOutcome measure_run(PlannedSpec& planned, const std::stop_token& stop, CircuitProfile& profile) {
  Pipeline& pipeline = planned.spec.pipeline;
  std::vector<OutputConnector> outputs = std::exchange(pipeline.outputs, {});
  PipelineControl control(pipeline, planned.registry);
  control.set_profile(profile);
  const ProgressDisplay progress(pipeline, control);
  const RunOutcome outcome = run_without_secrets(planned, stop, control);
  pipeline.outputs = std::move(outputs);
  return outcome;
}

int analyze(Arguments arguments) {
  arguments.flags.once = true;
  arguments.flags.no_state = true;
  arguments.flags.state_dir.clear();
  arguments.flags.listen = "none";
  const SignalWatcher signals;
  PlannedSpec planned(arguments, Purpose::Explain);
  if (planned.plan.request.split) {
    throw DiagnosticError({}, "--analyze measures one process, not replicas", "add --replicas 1");
  }
  if (joins_group(planned.spec.pipeline)) {
    throw DiagnosticError(
        {},
        "--analyze writes no output, so the consumer group would lose the messages that it reads",
        "measure with an empty group.id");
  }
  CircuitProfile profile;
  const RunOutcome outcome = measure_run(planned, signals.token(), profile);
  print_plan(planned, arguments.plan_format, notes_of(profile),
             fmt::format("\nmeasured: steps {}, time to decode {}\n", format_count(profile.steps),
                         time_of(profile.reading)));
  if (outcome.end == RunOutcome::End::Stopped) return kExitSignal + signals.received();
  return outcome.rejected_records > 0 ? kExitRejects : kExitDone;
}

}  // namespace

int explain_command(const Arguments& arguments) {
  if (arguments.analyze) return analyze(arguments);
  print_plan(PlannedSpec(arguments, Purpose::Explain), arguments.plan_format);
  return kExitDone;
}

}  // namespace frun
