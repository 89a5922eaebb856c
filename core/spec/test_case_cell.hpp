#pragma once

#include "core/connector/config.hpp"
#include "core/data/value.hpp"

// The values in the rows of a spec's tests.

namespace frun {

/// An ARRAY is a list, a MAP a map, and a ROW either; each may also be a string of JSON. A VARIANT
/// is the cell itself, read as JSON would be. Throws a DiagnosticError.
Value read_cell(const ConfigNode& cell, const Field& column);

/// `value` with each VARIANT in it as its JSON text reads back, since a cell cannot say more.
Value as_written_in_cell(const DataType& type, const Value& value);

}  // namespace frun
