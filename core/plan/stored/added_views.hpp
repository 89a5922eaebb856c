#pragma once

#include "core/plan/plan.hpp"

namespace frun {

/// Gives a root to each view that `plan.request` wants and `plan` lacks. Its nodes are all new, and
/// read only tables and views whose rows `plan` stores. Returns a line for each view that needs
/// more.
std::vector<std::string> plan_added_views(const Program& program, Plan& plan);

}  // namespace frun
