#include "core/runtime/recovery/replica_folders.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/runtime/recovery/state_folder.hpp"

namespace frun {
namespace {

std::string describe_replica_count(uint32_t count) {
  return count == 1 ? "one process" : fmt::format("{} replicas", count);
}

}  // namespace

void check_replica_count(const RunSettings& settings, FileSystem& files) {
  const Replica own = settings.replica;
  const std::filesystem::path& own_folder = settings.state_folder.value();
  const std::filesystem::path root = own.is_alone() ? own_folder : own_folder.parent_path();
  std::vector<Replica> owners{{}};
  for (const std::string& name : files.list(root)) {
    if (const std::optional<Replica> owner = Replica::of_folder(name)) owners.push_back(*owner);
  }
  for (const Replica owner : owners) {
    const std::filesystem::path folder = owner.state_folder(root);
    if (owner.count == own.count || !StateFolder::holds_state(files, folder)) continue;
    if (settings.fresh) {
      // Replicas may share the folders, and start at once.
      if (own.owns(owner.index)) StateFolder(files, folder).set_aside();
      continue;
    }
    throw DiagnosticError(
        {},
        fmt::format("the state in {} is of {}, and this run is of {}", folder.string(),
                    describe_replica_count(owner.count), describe_replica_count(own.count)),
        "to rescale, stop every replica, and start each new one with --fresh and new outputs; they "
        "read the inputs again from their start");
  }
}

}  // namespace frun
