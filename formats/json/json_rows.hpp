#pragma once

#include <string>
#include <string_view>

#include "formats/json/json_fields.hpp"
#include "formats/json/json_values.hpp"

namespace frun {

/// Sets a RecordWriter's fields from JSON that is known to be valid. Each function that gives
/// false, or Rejected, has rejected `record`.
class JsonRowReader {
 public:
  JsonRowReader(RecordWriter& writer, JsonValueReader& values, JsonFields& fields)
      : writer_(writer), values_(values), fields_(fields) {}

  bool read_column(std::string_view record, size_t column, std::string_view value);
  /// Follows each route from `value`.
  bool read_routes(std::string_view record, const Routes& routes, std::string_view value);
  /// Sets the columns whose path is `$`.
  bool read_whole(std::string_view record, std::string_view row);
  /// All of that, for the object `row`. With `skips_unavailable`, as DebeziumRow::AvailableAfter.
  RowOutcome read_row(std::string_view record, std::string_view row,
                      bool skips_unavailable = false);

 private:
  /// What lies under a null is null. Empty if there is nothing at the path's end.
  std::string_view follow(std::string_view value, std::span<const PathStep> path);

  RecordWriter& writer_;
  JsonValueReader& values_;
  JsonFields& fields_;
};

}  // namespace frun
