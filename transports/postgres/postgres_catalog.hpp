#pragma once

#include "core/data/types.hpp"
#include "transports/postgres/postgres_connection.hpp"
#include "transports/postgres/postgres_text.hpp"

namespace frun {

struct PostgresColumn : PostgresField {
  int64_t number = 0;
  /// As SQL, without a length to which a cast would cut a value.
  std::string cast_type;
  bool is_generated = false;
  /// It is part of the table's REPLICA IDENTITY.
  bool identifies = false;
};

struct PostgresTable {
  uint32_t oid = 0;
  /// Both as SQL. The name includes the schema.
  std::string name;
  std::string schema;
  /// The name without any quoting.
  std::string plain_name;
  bool is_partitioned = false;
  bool has_full_identity = false;
  std::vector<PostgresColumn> columns;
};

/// `name` is TABLE or SCHEMA.TABLE, as the catalog spells them, or quoted as in SQL. Throws
/// RunError if there is none.
PostgresTable find_postgres_table(PostgresConnection& connection, const std::string& name);

/// Whether ON CONFLICT can name these columns.
bool has_unique_index(PostgresConnection& connection, const PostgresTable& table,
                      std::span<const PostgresColumn> columns);

/// How the PostgreSQL `type` holds the values of `field`. Throws RunError for a composite type
/// whose fields are not those of the ROW.
PostgresShape find_postgres_shape(PostgresConnection& connection, const Field& field,
                                  uint32_t type);

/// For each column of `schema`, the place of the field that has its name, if any has.
using FieldPlaces = std::vector<std::optional<size_t>>;
FieldPlaces match_postgres_fields(const Schema& schema, std::span<const PostgresField> fields);

}  // namespace frun
