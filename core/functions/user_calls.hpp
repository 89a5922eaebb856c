#pragma once

#include "core/functions/kernel.hpp"

// What calls of a program's own functions are made of.

namespace frun {

/// Completes `call` as one that no registry entry binds.
ExprPtr make_standalone_call(Expr call, Kernel::Body body);

/// `value`, which fails where it is NULL. `subject` names it, such as "the result of f".
ExprPtr require_not_null(ExprPtr value, std::string_view subject, const Span& span);

/// `body` with `args` in place of its columns. Its faults are reported at `span`, the call's.
ExprPtr inline_call(const ExprPtr& body, std::span<const ExprPtr> args, const Span& span);

/// Reads JSON text as a `type`, as an input would. NULL if it is not one.
ExprPtr make_json_decoding(ExprPtr text, const DataType& type, const Span& span);

}  // namespace frun
