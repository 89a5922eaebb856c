#pragma once

#include "core/connector/file_system.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// For a run that starts from empty, and so empties its output files. Throws a DiagnosticError if
/// the state in the pipeline's usual folder needs what one of them holds, or under --fresh, sets
/// that state aside.
void check_owned_files(const Pipeline& pipeline, FileSystem& files);

}  // namespace frun
