#pragma once

#include "core/operators/step_log.hpp"
#include "core/plan/program.hpp"

namespace frun {

/// As "file:line:column".
std::string place_of(const Span& span);

/// The error as a reject: the view as its connector, the expression's place as its position, and
/// the row as its record.
Reject reject_for(const SqlError& error, const Program& program);

/// Names the view, the expression and the row, on one line. `owner` stands for the view where the
/// expression is in none.
std::string describe(const SqlError& error, const Program& program, std::string_view owner = {});

}  // namespace frun
