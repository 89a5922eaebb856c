#include "cli/console.hpp"
#include "cli/export/manifests.hpp"
#include "cli/planned_spec.hpp"
#include "cli/spec_schema.hpp"

namespace frun {

int export_command(const Arguments& arguments) {
  switch (arguments.export_kind) {
    case ExportKind::Schema: print_result(spec_schema(full_registry())); break;
    case ExportKind::Kubernetes: print_result(kubernetes_manifest(arguments)); break;
    case ExportKind::Transformer: print_result(transformer_manifest(arguments)); break;
  }
  return kExitDone;
}

}  // namespace frun
