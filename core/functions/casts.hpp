#pragma once

#include "core/functions/call_builder.hpp"

// What the two halves of `make_cast` share: casts.cpp for scalars, and casts_nested.cpp.

namespace frun {

/// Null if there is no such cast. `from` and `to` differ, and at least one is nested.
ExprPtr bind_nested_cast(const CallBuilder& call, const DataType& from, const DataType& to);
/// The same for two scalar types.
ExprPtr bind_scalar_cast(const CallBuilder& call, const DataType& from, const DataType& to);

/// For types that store their common values alike.
ExprPtr cast_unchanged(const CallBuilder& call, const DataType& to);
/// Cuts or pads the string in `buffer` to the length of the string or binary type `to`.
std::string_view fit_length(StringBuffer& buffer, const DataType& to);

}  // namespace frun
