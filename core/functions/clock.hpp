#pragma once

#include "core/functions/expr.hpp"

namespace frun {

/// NOW(). It cannot be evaluated: the optimizer makes it a column.
ExprPtr make_now(Span span);

bool is_now(const Expr& expr);
/// Whether NOW() is any part of `expr`.
bool reads_clock(const Expr& expr);

}  // namespace frun
