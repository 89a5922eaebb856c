#include "transports/postgres/published_table.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

namespace frun {
namespace {

/// Returns whether it sends deletes or updates.
bool check_publication(PostgresConnection& connection, const std::string& publication,
                       const PostgresTable& table, const Warn& warn) {
  const PostgresRows found = connection.run(fmt::format(
      "SELECT pubupdate OR pubdelete, concat_ws(', ', CASE WHEN NOT pubinsert THEN 'INSERT' END, "
      "CASE WHEN NOT pubupdate THEN 'UPDATE' END, CASE WHEN NOT pubdelete THEN 'DELETE' END, "
      "CASE WHEN NOT pubtruncate THEN 'TRUNCATE' END) FROM pg_publication WHERE pubname = {}",
      postgres_string(publication)));
  if (found.empty()) {
    throw RunError(fmt::format(
        "PostgreSQL has no publication {0}\n  hint: CREATE PUBLICATION {0} FOR TABLE {1}",
        postgres_name(publication), table.name));
  }
  if (const std::string omitted = found.text(0, 1); !omitted.empty()) {
    warn(fmt::format("publication {} leaves out {}", postgres_name(publication), omitted));
  }
  return found.flag(0, 0);
}

/// PostgreSQL logs old values as each partition says, and describes them as the root says.
void check_partition_identities(PostgresConnection& connection, const PostgresTable& table) {
  if (!table.is_partitioned || !table.has_full_identity) return;
  const PostgresRows others = connection.run(
      fmt::format("SELECT relid::regclass FROM pg_partition_tree({}) JOIN pg_class c ON c.oid = "
                  "relid WHERE isleaf AND relreplident <> 'f'",
                  table.oid));
  if (others.empty()) return;
  throw RunError(
      fmt::format("{0} has REPLICA IDENTITY FULL, but its partition {1} has not\n"
                  "  hint: ALTER TABLE {1} REPLICA IDENTITY FULL",
                  table.name, others.text(0, 0)));
}

}  // namespace

PublishedTable PublishedTable::find(PostgresConnection& connection, const std::string& publication,
                                    const std::string& table, const Warn& warn) {
  PublishedTable published{find_postgres_table(connection, table)};
  const PostgresTable& found = published.table;
  published.sends_deletes_or_updates = check_publication(connection, publication, found, warn);
  if (published.sends_deletes_or_updates) check_partition_identities(connection, found);

  // Through JSON, because only PostgreSQL 15 and later have column lists and row filters.
  const PostgresRows listed = connection.run(fmt::format(
      "SELECT to_jsonb(t) ->> 'rowfilter', name FROM pg_publication_tables t "
      "LEFT JOIN jsonb_array_elements_text(NULLIF(to_jsonb(t) -> 'attnames', 'null')) name ON true "
      "WHERE pubname = {} AND format('%I.%I', schemaname, tablename) = {}",
      postgres_string(publication), postgres_string(found.name)));
  if (listed.empty()) {
    throw RunError(fmt::format(
        "publication {0} does not have {1}\n  hint: ALTER PUBLICATION {0} ADD TABLE {1}{2}",
        postgres_name(publication), found.name,
        found.is_partitioned ? ", and SET (publish_via_partition_root = true)" : ""));
  }
  published.condition = listed.text(0, 0).empty() ? "true" : listed.text(0, 0);
  std::vector<std::string> names;
  for (size_t row = 0; row < listed.size(); ++row) names.push_back(listed.text(row, 1));
  for (const PostgresColumn& column : found.columns) {
    const bool is_listed = names.front().empty() || std::ranges::count(names, column.name) != 0;
    if (!is_listed || column.is_generated) continue;
    published.fields.push_back({column.name, column.type, column.modifier});
    published.identifies.push_back(column.identifies);
  }
  return published;
}

SnapshotQuery SnapshotQuery::of(PostgresConnection& connection, const PublishedTable& published,
                                const DecodeTarget& target, const Warn& warn) {
  const PostgresTable& table = published.table;
  SnapshotQuery query{.places = place_postgres_fields(target, published.fields,
                                                      "the publication of " + table.name, warn)};
  check_postgres_types(connection, target, published.fields, query.places);
  if (published.sends_deletes_or_updates) {
    check_replica_identity(target, query.places, published.identifies, table.name);
  }
  std::vector<std::string> names;
  for (std::optional<size_t>& place : query.places) {
    if (!place) continue;
    query.fields.push_back(published.fields[*place]);
    place = names.size();
    names.push_back(postgres_name(query.fields.back().name));
  }
  query.sql = fmt::format("SELECT {} FROM {}{} WHERE {}", absl::StrJoin(names, ", "),
                          table.is_partitioned ? "" : "ONLY ", table.name, published.condition);
  if (target.time_column && query.places[*target.time_column]) {
    query.sql += " ORDER BY " + names[*query.places[*target.time_column]];
  }
  // Policies do not apply to changes, so they must hide no row of the snapshot either.
  connection.run(fmt::format("SET row_security = off; {} LIMIT 0", query.sql));
  return query;
}

HeldRecords SnapshotQuery::read(PostgresConnection& connection) const {
  HeldRecords rows;
  connection.copy_out(fmt::format("COPY ({}) TO STDOUT", sql),
                      [&](std::string_view row) { rows.add_row(row, fields.size(), places); });
  return rows;
}

}  // namespace frun
