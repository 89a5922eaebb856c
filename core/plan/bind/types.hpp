#pragma once

#include "core/plan/bind/catalog.hpp"

namespace frun::binder {

DataType bind_type(const Context& context, const ast::Type& type);

/// The type of an interval literal. WEEK and QUARTER, which no type has, are a `multiple` of DAY
/// and MONTH.
struct IntervalType {
  DataType type;
  int64_t multiple = 1;
};
IntervalType bind_interval_type(const ast::Type& type);

/// The type to which both convert. Throws if there is none; `what` names the values that differ.
DataType unify(const DataType& a, const DataType& b, std::string_view what, const Span& span);

}  // namespace frun::binder
