#pragma once

#include "core/connector/config.hpp"
#include "core/data/nested.hpp"

namespace frun {

/// Adds an entry of `values` as an item of the field's type, or throws a DiagnosticError.
void add_listed_value(ItemWriter& out, const Field& field, const ConfigNode& node);

}  // namespace frun
