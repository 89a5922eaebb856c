#include "core/runtime/recovery/owned_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/connector/fields.hpp"
#include "core/runtime/recovery/connector_changes.hpp"
#include "core/runtime/recovery/state_folder.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

/// Whether the file of `output` holds what any had written by the checkpoint. The journal restores
/// no more than what came after that.
bool is_owned(const Pipeline& pipeline, const Checkpoint& checkpoint, FileSystem& files,
              const OutputConnector& output) {
  const std::filesystem::path file = output.sink->info().file.value();
  return std::ranges::any_of(checkpoint.outputs, [&](const auto& entry) {
    const Checkpoint::Output& stored = entry.second;
    if (stored.mark.empty() || !names_file_of(pipeline, output, stored.signature)) return false;
    const auto written = unpack_fields<FileMark>(stored.mark);
    return written.size != 0 && written.is_in(files.open(file, FileSystem::Mode::Read).get());
  });
}

}  // namespace

void check_owned_files(const Pipeline& pipeline, FileSystem& files) {
  const std::filesystem::path& folder = pipeline.settings.usual_state_folder;
  const std::optional<Checkpoint> checkpoint = StateFolder::peek(files, folder);
  if (!checkpoint) return;
  for (const OutputConnector& output : pipeline.outputs) {
    const std::optional<std::filesystem::path> file = output.sink->info().file;
    if (!file || is_special_file(*file) || !is_owned(pipeline, *checkpoint, files, output))
      continue;
    if (pipeline.settings.fresh) {
      StateFolder(files, folder).set_aside();
      return;
    }
    throw DiagnosticError(
        {},
        pipeline.secrets.redact(
            fmt::format("this run would empty {}, and the state in {} cannot go on without it",
                        file->string(), folder.string())),
        "go on from that state with --state-dir, write another file, or pass --fresh to set the "
        "state aside");
  }
}

}  // namespace frun
