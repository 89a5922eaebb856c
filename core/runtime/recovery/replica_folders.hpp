#pragma once

#include "core/connector/file_system.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// Looks beside the run's own state folder, which exists, for the state of another number of
/// replicas. Throws a DiagnosticError if there is any, or under --fresh, sets it aside.
void check_replica_count(const RunSettings& settings, FileSystem& files);

}  // namespace frun
