#pragma once

#include "core/plan/plan.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

SplitRequest split_request(const Pipeline& pipeline);

/// Has each source read this replica's share: all of a global table, a part of what can be split
/// without changing the result, and all else only in the first replica. Reports what keeps replicas
/// from running the plan.
void share_inputs(Pipeline& pipeline, const Plan& plan, Diagnostics& faults);

}  // namespace frun
