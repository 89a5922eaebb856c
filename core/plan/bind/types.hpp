#pragma once

#include "core/plan/bind/catalog.hpp"

namespace frun::binder {

DataType bind_type(const Context& context, const ast::Type& type);
/// Whether SQL itself has a type of this lower-case name.
bool is_builtin_type(std::string_view name);
/// The type that `CREATE TYPE name AS (fields)` defines. Unlike those of a ROW, its fields are
/// nullable by default.
DataType bind_record_type(const Context& context, const ast::Type& type, std::string name);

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
