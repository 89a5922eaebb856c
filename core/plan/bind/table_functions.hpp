#pragma once

#include "core/plan/bind/catalog.hpp"

namespace frun::binder {

/// TUMBLE, HOP or SESSION: the columns of a table, then window_start and window_end.
Relation bind_table_function(const Context& context, const ast::TableFunction& function,
                             const Span& span);

}  // namespace frun::binder
