#include "cli/console.hpp"
#include "cli/planned_spec.hpp"
#include "cli/spec_schema.hpp"

namespace frun {

int export_command(const Arguments& arguments) {
  switch (arguments.export_kind) {
    case ExportKind::Schema: print_result(spec_schema(full_registry())); break;
  }
  return kExitDone;
}

}  // namespace frun
