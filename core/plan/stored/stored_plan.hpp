#pragma once

#include <string>
#include <string_view>

#include "core/plan/plan.hpp"

// State belongs to the operators of one plan. So that plan is stored with it, and a restart runs it
// again, whatever the optimizer would choose by then.

namespace frun {

/// The plan, and the statements that it was made from, as versioned text. It holds no comments and
/// no connectors.
std::string store_plan(const Program& program, const Plan& plan);

/// The state is of another program. The message says what differs, a line for each difference.
class ProgramChanged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The plan with which `program` goes on from the state of `stored`. It has the views that `fresh`,
/// a new plan of `program`, has. Those that `stored` has too run as they did; the others are filled
/// from what it stores. Tables and views are numbered as in `program`.
///
/// Throws ProgramChanged, or RunError if `stored` cannot be read.
Plan resume_plan(std::string_view stored, const Program& program, const Plan& fresh);

}  // namespace frun
