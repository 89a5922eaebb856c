#pragma once

#include "core/sql/ast.hpp"

// What the grammar reads but the engine cannot run, or not in that place. Each function throws
// DiagnosticError with the construct's name and place.

namespace frun::binder {

[[noreturn]] void refuse_form(const ast::Star& star, const Span& span);
[[noreturn]] void refuse_form(const ast::Lambda& lambda, const Span& span);
[[noreturn]] void refuse_form(const ast::NamedArgument& argument, const Span& span);
[[noreturn]] void refuse_window_in(std::string_view clause, const Span& span);

/// Looks only at the source itself, not at what it holds.
void check_supported(const ast::Source& source);

/// Throws if the call has a part that only aggregate or window functions take, such as FILTER.
void require_plain_call(const ast::Call& call);

/// What the ORDER BY within a call sorts by. Throws if that is ALL.
const ast::Expr& order_expr(const ast::OrderItem& item, const Span& call);

}  // namespace frun::binder
