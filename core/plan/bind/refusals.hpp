#pragma once

#include "core/sql/ast.hpp"

// What the grammar reads but the engine cannot run. Each function throws DiagnosticError with the
// construct's name and place.

namespace frun::binder {

[[noreturn]] void refuse_form(const ast::Star& star, const Span& span);
[[noreturn]] void refuse_form(const ast::Subquery& subquery, const Span& span);
[[noreturn]] void refuse_form(const ast::Constructor& constructor, const Span& span);
[[noreturn]] void refuse_form(const ast::Lambda& lambda, const Span& span);
[[noreturn]] void refuse_form(const ast::NamedArgument& argument, const Span& span);

/// These look only at the node itself, not at what it holds.
void check_supported(const ast::Operation& operation, const Span& span);
void check_supported(const ast::Call& call, const Span& span);
void check_supported(const ast::Source& source);
void check_supported(const ast::Select& select);
void check_supported(const ast::Query& query);

/// Throws if `name` is CURRENT_TIMESTAMP or the like.
void refuse_clock(const ast::Name& name);

/// The table that stands before a dot. Throws if it is anything but a name.
const ast::Name& qualifier_name(const ast::Expr& qualifier);

}  // namespace frun::binder
