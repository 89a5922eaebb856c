#pragma once

#include "core/plan/bind/from.hpp"
#include "core/plan/bind/query.hpp"

namespace frun::binder {

/// Binds the clauses of `select` over `input`, which its FROM has given.
BoundQuery bind_select(const Context& context, const ast::Select& select, const Input& input,
                       const ast::OrderItems& order_by);

}  // namespace frun::binder
