#include "cli/planned_spec.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {

int check_command(const Arguments& arguments) {
  int code = kExitDone;
  for (const std::filesystem::path& path : arguments.specs) {
    try {
      const PlannedSpec planned({{path}, arguments.flags}, Purpose::Check);
      warn_of_settings(planned.spec.pipeline);
      if (!planned.spec.pipeline.settings.quiet) inform(path.string() + ": no faults");
    } catch (const DiagnosticError& error) {
      report_failure(error.what());
      code = kExitBadUsage;
    }
  }
  return code;
}

}  // namespace frun
