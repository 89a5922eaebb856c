#pragma once

#include "core/plan/bind/catalog.hpp"

namespace frun::binder {

Relation bind_values(const Context& context, const ast::Values& values, const Span& span);

}  // namespace frun::binder
