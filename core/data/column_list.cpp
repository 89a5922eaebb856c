#include "core/data/column_list.hpp"

#include <algorithm>

namespace frun {

std::vector<size_t> first_columns(size_t count) { return other_columns(count, {}); }

std::vector<size_t> other_columns(size_t count, std::span<const size_t> columns) {
  std::vector<bool> listed(count);
  for (const size_t column : columns) listed[column] = true;
  std::vector<size_t> others;
  for (size_t column = 0; column < count; ++column) {
    if (!listed[column]) others.push_back(column);
  }
  return others;
}

size_t position_of(size_t column, std::span<const size_t> columns) {
  return std::find(columns.begin(), columns.end(), column) - columns.begin();
}

Schema project_schema(const Schema& schema, std::span<const size_t> columns) {
  Schema projected;
  projected.reserve(columns.size());
  for (const size_t column : columns) projected.push_back(schema[column]);
  return projected;
}

}  // namespace frun
