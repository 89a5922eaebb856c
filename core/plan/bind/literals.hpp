#pragma once

#include "core/functions/expr.hpp"
#include "core/sql/ast.hpp"

namespace frun::binder {

ExprPtr bind_literal(const ast::Literal& literal, const Span& span);

/// INTEGER if it fits, else BIGINT; DECIMAL with a point or beyond that; DOUBLE with an exponent.
/// `text` may start with a minus.
ExprPtr bind_number(std::string_view text, const Span& span);

/// A DECIMAL with just the digits of `text`.
ExprPtr bind_decimal(std::string_view text, const Span& span);

/// `text` as a constant of the given type, as in DATE '2024-01-31'.
ExprPtr bind_typed_text(const DataType& type, std::string_view text, const Span& span);

/// The value of an expression that reads no column. Throws if computing it fails.
Value constant_value(const Expr& expr, const Span& span);

}  // namespace frun::binder
