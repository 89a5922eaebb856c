#pragma once

#include "core/functions/expr.hpp"

namespace frun {

/// What AVG gives for exact numbers, from their SUM as a DECIMAL of 38 digits and their COUNT.
ExprPtr make_average(ExprPtr sum, ExprPtr count);

}  // namespace frun
