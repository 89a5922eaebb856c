#include "cli/planned_spec.hpp"

#include <fmt/core.h>

#include "core/connector/metadata_defaults.hpp"
#include "core/runtime/warnings.hpp"
#include "core/spec/http_settings.hpp"

namespace frun {
namespace {

void warn_of_withheld_metadata(const Pipeline& pipeline, const InputConnector& input) {
  const Table& table = pipeline.program.tables[input.table];
  if (table.metadata_defaults.empty()) return;
  for (const auto& [name, option] : input.source->info(pipeline.settings.once).withheld_metadata) {
    for (size_t column = 0; column < table.schema.size(); ++column) {
      const ExprPtr& value = table.metadata_defaults[column];
      if (!value || !MetadataDefaults::names_member(*value, name)) continue;
      warnings_of(input.name, pipeline.secrets)(
          fmt::format("column \"{}\" reads {}, which is NULL without `{}: true`",
                      table.schema[column].name, name, option));
    }
  }
}

}  // namespace

PlannedSpec::PlannedSpec(const Arguments& arguments, Purpose purpose) {
  set_log_format(arguments.flags.log_format.value_or(LogFormat::Text));
  spec = load_spec(arguments.specs.front(), arguments.flags,
                   {.registry = &registry, .reads_tests = purpose == Purpose::Check});
  if (spec.faults.empty()) set_log_format(spec.pipeline.settings.log_format);
  check_assignments(arguments.flags, spec.parameters, spec.faults);
  plan = plan_pipeline(spec, purpose);
}

void warn_of_settings(const Pipeline& pipeline) {
  const std::optional<HttpSettings>& http = pipeline.settings.http;
  if (http && http->tls_certificate.empty() && !is_loopback_host(http->host)) {
    warn(
        "HTTP is served without TLS, so its token and the data cross the network as plain text; "
        "pass --tls-certificate and --tls-key",
        pipeline.secrets);
  }
  for (const InputConnector& input : pipeline.inputs) warn_of_withheld_metadata(pipeline, input);
}

RunOutcome run_without_secrets(PlannedSpec& planned, const std::stop_token& stop,
                               PipelineControl& control) {
  Pipeline& pipeline = planned.spec.pipeline;
  try {
    return run_pipeline(pipeline, planned.plan, stop, control);
  } catch (const std::runtime_error& error) {
    throw RunError(pipeline.secrets.redact(error.what()));
  }
}

}  // namespace frun
