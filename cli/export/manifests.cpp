#include "cli/export/manifests.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "cli/export/literal_credentials.hpp"
#include "cli/export/object_names.hpp"
#include "core/runtime/warnings.hpp"
#include "core/sql/characters.hpp"

namespace frun {
namespace {

void refuse_what_no_pod_can_do(Survey& survey) {
  const Pipeline& pipeline = survey.spec.pipeline;
  for (const InputConnector& input : pipeline.inputs) {
    if (!input.source->info(pipeline.settings.once).is_standard_input) continue;
    survey.refuse(input.span, fmt::format("input \"{}\" reads standard input", input.name),
                  "a pod has none; give the table another input, or none for HTTP ingress");
  }
  if (const Setting* fresh = survey.find("runtime", "fresh"); fresh && pipeline.settings.fresh) {
    survey.refuse(fresh->span, "every restart of a pod would set its state aside",
                  "remove \"fresh\"");
  }
}

void check_parameter_values(Survey& survey) {
  for (const SpecVariable& variable : survey.variables) {
    const std::string& name = variable.name;
    if (variable.assigned && !is_well_formed_utf8(*variable.assigned)) {
      survey.refuse({}, fmt::format("the value of --set {} is not UTF-8 text", name), {});
    }
    // NOLINTNEXTLINE(concurrency-mt-unsafe): never set.
    if (variable.is_parameter && std::getenv(name.c_str()) != nullptr && !variable.assigned &&
        !variable.is_secret && !names_credential(name)) {
      warn(fmt::format("export does not read {0} from the environment; pass --set {0}=VALUE", name),
           survey.spec.pipeline.secrets);
    }
  }
}

}  // namespace

Plan plan_for_export(Survey& survey) {
  refuse_literal_credentials(survey);
  check_deployed_names(survey);
  check_parameter_values(survey);
  refuse_what_no_pod_can_do(survey);
  return plan_pipeline(survey.spec, Purpose::Check);
}

}  // namespace frun
