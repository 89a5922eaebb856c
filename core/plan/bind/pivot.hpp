#pragma once

#include "core/plan/bind/from.hpp"

namespace frun::binder {

/// Groups by the columns that it does not mention, with a column for each value and aggregate.
Relation bind_pivot(const Context& context, const ast::Pivot& pivot, const Span& span);

/// A row for each listed value: the columns that it does not mention, the labels, and the measures.
Relation bind_unpivot(const Context& context, const ast::Unpivot& unpivot, const Span& span);

}  // namespace frun::binder
