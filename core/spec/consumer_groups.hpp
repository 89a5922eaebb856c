#pragma once

#include "core/plan/plan.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// Whether an input shares its records with other processes: see SourceInfo::group.
bool joins_group(const Pipeline& pipeline);

/// A member of a group sees only some records, not always the same ones, and none that came before
/// its start. Reports all in such a pipeline that would so give wrong results, or lose some.
void check_group_members(const Pipeline& pipeline, const Plan& plan, Diagnostics& faults);

}  // namespace frun
