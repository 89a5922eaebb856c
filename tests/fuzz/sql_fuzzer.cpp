// Parses, binds and plans a SQL program.

#include "core/plan/binder.hpp"
#include "core/plan/plan.hpp"
#include "core/sql/characters.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace frun {
namespace {

void plan_any_sql(std::string_view text) {
  Diagnostics faults;
  const Program program = bind_program(SourceText::file("fuzz.sql", std::string(text)), {}, faults);
  for (const Diagnostic& fault : faults) FRUN_ASSERT(!fault.render().empty());
  if (!faults.empty()) return;
  try {
    const Plan plan =
        make_plan(program, {.inputs_only_insert = std::vector(program.tables.size(), false),
                            .wanted_views = std::vector(program.views.size(), true)});
    explain_plan(program, plan);
  } catch (const DiagnosticError& error) {
    FRUN_ASSERT(*error.what() != '\0');
  }
}

}  // namespace
}  // namespace frun

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // The spec loader refuses any other text before it is taken for SQL.
  if (!frun::is_well_formed_utf8(frun::fuzz_text(data, size))) return frun::kUnwantedInput;
  frun::plan_any_sql(frun::fuzz_text(data, size));
  return 0;
}
