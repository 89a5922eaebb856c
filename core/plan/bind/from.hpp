#pragma once

#include "core/plan/bind/catalog.hpp"
#include "core/plan/bind/scope.hpp"

namespace frun::binder {

/// The rows that a SELECT reads, and the names of their columns.
struct Input {
  NodePtr node;
  Scope scope;
};

/// Without a FROM clause (`source` is null), one row of no columns.
Input bind_from(const Context& context, const ast::Source* source);

}  // namespace frun::binder
