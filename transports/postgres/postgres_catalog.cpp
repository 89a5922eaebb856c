#include "transports/postgres/postgres_catalog.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include "core/data/column_matcher.hpp"

namespace frun {
namespace {

/// The numbers of the columns that the index `i` is sorted by.
constexpr std::string_view kIndexKeySql = "(i.indkey::int2[])[0:i.indnkeyatts - 1]";

std::vector<PostgresColumn> find_postgres_columns(PostgresConnection& connection, uint32_t table) {
  const PostgresRows rows = connection.run(fmt::format(
      R"(SELECT a.attname, a.atttypid, a.attnum,
           CASE WHEN t.typcategory IN ('S', 'V', 'A')
             THEN format_type(COALESCE(NULLIF(t.typbasetype, 0), t.oid), -1)
             ELSE format_type(t.oid, a.atttypmod) END,
           a.attgenerated <> '',
           c.relreplident = 'f' OR EXISTS (
             SELECT FROM pg_index i WHERE i.indrelid = c.oid AND a.attnum = ANY ({})
               AND CASE c.relreplident WHEN 'd' THEN i.indisprimary AND i.indimmediate
                                       WHEN 'i' THEN i.indisreplident END),
           a.atttypmod
         FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
           JOIN pg_type t ON t.oid = a.atttypid
         WHERE c.oid = {} AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum)",
      kIndexKeySql, table));
  std::vector<PostgresColumn> columns;
  for (size_t row = 0; row < rows.size(); ++row) {
    columns.push_back({{rows.text(row, 0), static_cast<uint32_t>(rows.number(row, 1)),
                        static_cast<int32_t>(rows.number(row, 6))},
                       rows.number(row, 2),
                       rows.text(row, 3),
                       rows.flag(row, 4),
                       rows.flag(row, 5)});
  }
  return columns;
}

PostgresShape find_composite_shape(PostgresConnection& connection, const Field& field,
                                   uint32_t relation) {
  const std::vector<PostgresColumn> members = find_postgres_columns(connection, relation);
  const std::span<const Field> fields = field.type.fields();
  const ColumnMatcher matcher(fields);
  PostgresShape shape{.is_native = true};
  std::vector<std::string> names;
  for (const PostgresColumn& member : members) {
    const size_t place = names.size();
    names.push_back(member.name);
    if (matcher.find(member.name) != place) continue;
    shape.members.push_back(find_postgres_shape(connection, fields[place], member.type));
  }
  if (shape.members.size() == fields.size() && members.size() == fields.size()) return shape;
  throw RunError(
      fmt::format("\"{}\" is {}, but its type in PostgreSQL has the fields ({})\n"
                  "  hint: declare the same fields, in the same order",
                  field.name, field.type.to_string(), absl::StrJoin(names, ", ")));
}

}  // namespace

PostgresTable find_postgres_table(PostgresConnection& connection, const std::string& name) {
  const PostgresRows found = connection.run(fmt::format(
      R"(SELECT c.oid, format('%I.%I', n.nspname, c.relname), quote_ident(n.nspname),
           n.nspname || '.' || c.relname, c.relkind = 'p', c.relreplident = 'f'
         FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
           LATERAL (VALUES (c.relname::text), ('"' || replace(c.relname, '"', '""') || '"')) t (name),
           LATERAL (VALUES (n.nspname::text), ('"' || replace(n.nspname, '"', '""') || '"')) s (name)
         WHERE c.relkind IN ('r', 'p', 'f', 'v')
           AND (s.name || '.' || t.name = {0} OR t.name = {0} AND pg_table_is_visible(c.oid))
         ORDER BY t.name = {0}, c.oid LIMIT 1)",
      postgres_string(name)));
  if (found.empty()) {
    throw RunError(
        fmt::format("PostgreSQL has no table \"{}\"\n"
                    "  hint: write TABLE or SCHEMA.TABLE, in the case that the catalog has",
                    name));
  }
  const auto oid = static_cast<uint32_t>(found.number(0, 0));
  return {oid,
          found.text(0, 1),
          found.text(0, 2),
          found.text(0, 3),
          found.flag(0, 4),
          found.flag(0, 5),
          find_postgres_columns(connection, oid)};
}

bool has_unique_index(PostgresConnection& connection, const PostgresTable& table,
                      std::span<const PostgresColumn> columns) {
  std::vector<int64_t> numbers;
  for (const PostgresColumn& column : columns) numbers.push_back(column.number);
  const std::string sql = fmt::format(
      R"(SELECT FROM pg_index i WHERE i.indrelid = {0} AND i.indisunique AND i.indisvalid
           AND i.indimmediate AND i.indpred IS NULL AND {1} @> '{{{2}}}' AND {1} <@ '{{{2}}}')",
      table.oid, kIndexKeySql, absl::StrJoin(numbers, ","));
  return !connection.run(sql).empty();
}

PostgresShape find_postgres_shape(PostgresConnection& connection, const Field& field,
                                  uint32_t type) {
  if (field.type.id != TypeId::Array && field.type.id != TypeId::Row) return {};
  const PostgresRows found = connection.run(fmt::format(
      "SELECT typbasetype, typcategory, typelem, typrelid FROM pg_type WHERE oid = {}", type));
  const auto oid_in = [&](size_t column) { return static_cast<uint32_t>(found.number(0, column)); };
  if (oid_in(0) != 0) return find_postgres_shape(connection, field, oid_in(0));
  if (field.type.id == TypeId::Row) {
    return oid_in(3) != 0 ? find_composite_shape(connection, field, oid_in(3)) : PostgresShape();
  }
  if (found.text(0, 1) != "A") return {};
  // An array of any number of dimensions has the one type.
  const Field element{field.name, field.type.element()};
  const uint32_t element_type = element.type.id == TypeId::Array ? type : oid_in(2);
  return {true, {find_postgres_shape(connection, element, element_type)}};
}

FieldPlaces match_postgres_fields(const Schema& schema, std::span<const PostgresField> fields) {
  const ColumnMatcher matcher(schema);
  FieldPlaces places(schema.size());
  for (size_t field = 0; field < fields.size(); ++field) {
    const std::string& name = fields[field].name;
    const std::optional<size_t> column = matcher.find(name);
    if (!column) continue;
    std::optional<size_t>& place = places[*column];
    if (place && fields[*place].name == name) {
      throw RunError(fmt::format(
          "PostgreSQL gives two columns named \"{}\"\n  hint: rename one with AS", name));
    }
    if (!place || name == schema[*column].name) place = field;
  }
  return places;
}

}  // namespace frun
