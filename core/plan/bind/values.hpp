#pragma once

#include "core/plan/bind/catalog.hpp"

namespace frun::binder {

/// With a `target`, each row must have its columns, and is converted straight to their types.
Relation bind_values(const Context& context, const ast::Values& values, const Span& span,
                     const Schema* target = nullptr);

/// Throws unless an INSERT that is `given` so many values in a row has as many columns.
void check_insert_width(size_t given, const Schema& target, const Span& span);

}  // namespace frun::binder
