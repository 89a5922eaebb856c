#pragma once

#include <filesystem>
#include <span>

#include "core/spec/pipeline.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {

/// Reports two readers of standard input, and each file that the run would write although it also
/// reads it or writes it elsewhere, under whatever name. `spec_files` are those that the spec was
/// loaded from. Opens nothing.
void check_conflicts(const Pipeline& pipeline, std::span<const std::filesystem::path> spec_files,
                     Diagnostics& diagnostics);

}  // namespace frun
