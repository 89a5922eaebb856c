#pragma once

#include <span>
#include <vector>

#include "core/data/types.hpp"

// Lists of column numbers.

namespace frun {

/// The numbers 0 to `count` - 1.
std::vector<size_t> first_columns(size_t count);
/// The numbers below `count` that are not in `columns`.
std::vector<size_t> other_columns(size_t count, std::span<const size_t> columns);
/// Where `column` stands in `columns`, which must have it.
size_t position_of(size_t column, std::span<const size_t> columns);
Schema project_schema(const Schema& schema, std::span<const size_t> columns);

}  // namespace frun
