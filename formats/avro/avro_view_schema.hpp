#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/data/types.hpp"

namespace frun {

bool is_avro_name(std::string_view name);

/// The Avro schema that holds rows of a view, as JSON. Throws AvroSchemaError for a column whose
/// name Avro does not allow.
struct AvroViewSchema {
  /// Characters that Avro does not allow in a record's name become underscores.
  std::string name;
  std::string space;
  std::span<const Field> columns;

  /// With a string field `extra` at the end, unless that is empty.
  std::string record(std::string_view extra = {}) const;
  /// Debezium's envelope around the rows.
  std::string envelope() const;
};

}  // namespace frun
