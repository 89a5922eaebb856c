#pragma once

#include "transports/postgres/pgoutput_reader.hpp"

namespace frun {

/// What a publication sends of one table.
struct PublishedTable {
  PostgresTable table;
  std::vector<PostgresField> fields;
  /// For each field, whether it is part of the REPLICA IDENTITY.
  std::vector<bool> identifies;
  /// SQL. Only rows for which it holds are sent.
  std::string condition;
  bool sends_deletes_or_updates = true;

  /// Throws RunError unless `publication` has the table, and warns if it leaves out changes.
  static PublishedTable find(PostgresConnection& connection, const std::string& publication,
                             const std::string& table, const Warn& warn);
};

/// A query for the rows that the publication would have sent so far.
struct SnapshotQuery {
  std::string sql;
  std::vector<PostgresField> fields;
  FieldPlaces places;

  /// Throws RunError unless `target` can take these rows, and then their changes.
  static SnapshotQuery of(PostgresConnection& connection, const PublishedTable& published,
                          const DecodeTarget& target, const Warn& warn);

  HeldRecords read(PostgresConnection& connection) const;
};

}  // namespace frun
