#pragma once

#include "core/data/allocation_watch.hpp"
#include "core/plan/adhoc/requests.hpp"

namespace frun {

class PipelineControl;

/// The rows of `statement`, which own their strings, from one step of a circuit of its own on the
/// calling thread. The pipeline waits only while the stored rows pass the stateless operators.
///
/// NOW() is `now`. `check` is called now and then, on any thread, and may throw to give up.
/// Throws RunError for an error in SQL.
std::vector<Batch> evaluate_adhoc(const AdhocStatement& statement, PipelineControl& control,
                                  int64_t now, const AllocationWatch::Check& check);

}  // namespace frun
