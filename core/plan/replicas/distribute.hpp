#pragma once

#include "core/plan/graph.hpp"
#include "core/plan/plan.hpp"

// Every replica runs the same plan, on its own part of the rows. RepartitionNodes bring together
// the rows that an operator must see together, and cut the plan into stages: stage 0 reads the
// inputs, and all inputs of a node are of one stage.

namespace frun {

/// `roots`, one for each wanted view of `plan`, so that what all replicas put out adds up to their
/// rows, and the changes of an output's key come from one replica. Reads only the plan's request
/// and the `spread` of its tables. Throws DiagnosticError for a view that cannot be split.
Roots distribute(const Program& program, const Plan& plan, const Roots& roots);

/// Throws DiagnosticError if which rows of a view are late depends on where steps end.
void refuse_lateness_by_steps(const Program& program, const Plan& plan);

/// 1 if no rows pass between replicas.
size_t stage_count(const Plan& plan);

}  // namespace frun
