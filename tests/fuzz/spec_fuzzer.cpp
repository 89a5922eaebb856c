// Does what `feldera-run check` does, which touches no connector. It writes each input to a file
// in the working folder.

#include <unistd.h>

#include <cctype>
#include <fstream>

#include "cli/full_registry.hpp"
#include "core/spec/planning.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace frun {
namespace {

/// A spec may load libraries and read files, as its user asks. These stay in their own folder.
bool may_reach_outside(std::string_view text) {
  for (const std::string_view word : {"libraries", "..", "file:/", "\\x", "\\u", "\\U", "${env"}) {
    if (text.find(word) != std::string_view::npos) return true;
  }
  for (size_t at = 0; (at = text.find('/', at)) != std::string_view::npos; ++at) {
    const bool is_of_url = at != 0 && text.substr(at - 1).starts_with("://");
    if (!is_of_url && (at == 0 || std::isalnum(static_cast<uint8_t>(text[at - 1])) == 0))
      return true;
    if (is_of_url) ++at;
  }
  return false;
}

const char* spec_suffix(std::string_view text) {
  if (text.starts_with('{')) return ".json";
  return text.starts_with("CREATE") ? ".sql" : ".yaml";
}

void check_any_spec(std::string_view text) {
  const std::filesystem::path path = "spec-" + std::to_string(getpid()) + spec_suffix(text);
  std::ofstream(path, std::ios::binary) << text;
  try {
    Spec spec = load_spec(path, {}, {&full_registry(), "secrets"});
    plan_pipeline(spec, Purpose::Check);
  } catch (const DiagnosticError& error) {
    FRUN_ASSERT(*error.what() != '\0');
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace frun

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (frun::may_reach_outside(frun::fuzz_text(data, size))) return frun::kUnwantedInput;
  frun::check_any_spec(frun::fuzz_text(data, size));
  return 0;
}
