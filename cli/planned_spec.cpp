#include "cli/planned_spec.hpp"

#include "formats/formats.hpp"
#include "transports/transports.hpp"

namespace frun {

PlannedSpec::PlannedSpec(const Arguments& arguments, Purpose purpose) {
  ConnectorRegistry registry;
  register_formats(registry);
  register_transports(registry);
  spec = load_spec(arguments.specs.front(), arguments.flags, {&registry});
  check_assignments(arguments.flags, spec.parameters, spec.faults);
  plan = plan_pipeline(spec, purpose);
}

}  // namespace frun
