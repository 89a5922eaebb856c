#pragma once

#include "core/plan/plan.hpp"
#include "core/spec/test_case.hpp"

namespace frun {

/// Runs a test up to its first failing step, and returns what failed there; nothing if it passes.
/// After each step, every view is also compared with a fresh evaluation of all input so far.
/// With `restarts`, each step runs on restored state, and on another number of workers.
Diagnostics run_test(const TestCase& test, const Program& program, const Plan& plan, size_t workers,
                     bool restarts);

}  // namespace frun
