#pragma once

#include "core/plan/bind/catalog.hpp"

namespace frun::binder {

/// The elements of arrays and maps, side by side if there are several. Those of an array of rows
/// have a column for each field.
Relation bind_unnest(const Context& context, const ast::Unnest& unnest, const ast::Source& source);

}  // namespace frun::binder
