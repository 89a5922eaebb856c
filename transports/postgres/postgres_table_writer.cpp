#include "transports/postgres/postgres_table_writer.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory_resource>
#include <unordered_map>

#include "core/data/column_list.hpp"

namespace frun {
namespace {

using WriteMode = PostgresLayout::Mode;

constexpr std::string_view kUniqueViolation = "23505";
/// COPY says so of a table with row security.
constexpr std::string_view kFeatureNotSupported = "0A000";

std::vector<std::string_view> lines_of_chunks(std::span<const std::string> chunks) {
  std::vector<std::string_view> lines;
  for (std::string_view chunk : chunks) {
    while (!chunk.empty()) {
      lines.push_back(chunk.substr(0, chunk.find('\n')));
      chunk.remove_prefix(lines.back().size() + 1);
    }
  }
  return lines;
}

bool is_plain_insert(std::string_view line) {
  return !line.starts_with(kUpsertMark) && !line.starts_with(kDeleteMark);
}

/// What all the changes of one key come to.
struct NetChange {
  enum class Kind : uint8_t { Insert, Upsert, Delete };

  Kind kind;
  std::string_view row;
  /// Its key is empty or has a NULL, so no index finds it.
  bool evades_index;
};

/// With `keeps_rows`, an insert leaves the row that its key has.
std::vector<NetChange> net_changes(std::span<const std::string_view> lines, size_t key_size,
                                   bool keeps_rows) {
  using Kind = NetChange::Kind;
  std::vector<NetChange> changes;
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_map<std::string_view, size_t> places(lines.size(), &arena);
  std::vector<std::string_view> values;
  for (std::string_view row : lines) {
    const Kind kind = is_plain_insert(row)           ? Kind::Insert
                      : row.starts_with(kDeleteMark) ? Kind::Delete
                                                     : Kind::Upsert;
    if (kind != Kind::Insert) row.remove_prefix(kDeleteMark.size());
    split_copy_row(row, values);
    values.resize(key_size);
    const std::string_view key(row.begin(), values.empty() ? row.begin() : values.back().end());
    const auto [place, is_new] = places.try_emplace(key, changes.size());
    if (is_new) {
      changes.push_back({kind, row, key_size == 0 || std::ranges::count(values, kCopyNull) != 0});
      continue;
    }
    NetChange& change = changes[place->second];
    if (keeps_rows && kind == Kind::Insert && change.kind != Kind::Delete) continue;
    change.kind = kind == Kind::Delete ? Kind::Delete : Kind::Upsert;
    change.row = row;
  }
  return changes;
}

}  // namespace

PostgresTableWriter::PostgresTableWriter(PostgresConnection& connection,
                                         const PostgresOutputOptions& options,
                                         const EncodeTarget& target)
    : options_(options), table_(find_postgres_table(connection, options.table)) {
  const std::vector<PostgresColumn> view_columns = find_view_columns(target);
  choose_mode(connection, target, view_columns);
  std::vector<size_t> order =
      layout_.mode == WriteMode::Keyed ? *target.key : std::vector<size_t>();
  layout_.key_size = order.size();
  for (const size_t column : other_columns(view_columns.size(), order)) order.push_back(column);
  for (const size_t column : order) {
    columns_.push_back(view_columns[column]);
    layout_.columns.push_back(
        {column, find_postgres_shape(connection, target.schema[column], columns_.back().type)});
  }
  if (layout_.mode == WriteMode::Log) add_log_columns();
}

std::vector<PostgresColumn> PostgresTableWriter::find_view_columns(
    const EncodeTarget& target) const {
  std::vector<PostgresField> fields;
  for (const PostgresColumn& column : table_.columns) fields.push_back({column.name, column.type});
  std::vector<PostgresColumn> columns;
  for (const std::optional<size_t>& place : match_postgres_fields(target.schema, fields)) {
    if (!place) {
      throw RunError(fmt::format("{} has no column \"{}\", which view \"{}\" has", table_.name,
                                 target.schema[columns.size()].name, target.view));
    }
    columns.push_back(table_.columns[*place]);
  }
  return columns;
}

void PostgresTableWriter::choose_mode(PostgresConnection& connection, const EncodeTarget& target,
                                      const std::vector<PostgresColumn>& view_columns) {
  layout_.mode = options_.logs_changes ? WriteMode::Log : WriteMode::Append;
  if (options_.logs_changes || !target.key || (target.key->empty() && target.append_only)) return;
  std::vector<PostgresColumn> key;
  std::vector<std::string> names;
  for (const size_t column : *target.key) {
    key.push_back(view_columns[column]);
    names.push_back(postgres_name(key.back().name));
  }
  if (key.empty()) {
    if (!connection.run(fmt::format("SELECT FROM {} OFFSET 1 LIMIT 1", table_.name)).empty()) {
      throw RunError(
          fmt::format("view \"{}\" has at most one row, which would replace all the rows of {}\n"
                      "  hint: empty the table, or give the connector an `index`",
                      target.view, table_.name));
    }
  } else if (!has_unique_index(connection, table_, key)) {
    if (target.append_only && target.index.empty()) return;
    throw RunError(
        fmt::format("{0} has no primary key or unique index on ({1}), the key of view \"{2}\"\n"
                    "  hint: CREATE UNIQUE INDEX ON {0} ({1}), or name another key with `index`",
                    table_.name, absl::StrJoin(names, ", "), target.view));
  }
  layout_.mode = WriteMode::Keyed;
}

void PostgresTableWriter::add_log_columns() {
  for (const std::string& name : {options_.cdc_op_column, options_.cdc_ts_column}) {
    const auto column = std::ranges::find(table_.columns, name, &PostgresColumn::name);
    if (column == table_.columns.end()) {
      throw RunError(fmt::format(
          "{} has no column \"{}\"\n  hint: `mode: cdc` needs the columns {} text and {} bigint",
          table_.name, name, postgres_name(options_.cdc_op_column),
          postgres_name(options_.cdc_ts_column)));
    }
    columns_.push_back(*column);
  }
  layout_.logs_timestamps = columns_.back().cast_type.starts_with("timestamp");
}

void PostgresTableWriter::write(PostgresConnection& connection,
                                std::span<const std::string> chunks) {
  const Rows lines = lines_of_chunks(chunks);
  if (std::ranges::all_of(lines, is_plain_insert) && try_copy(connection, chunks)) return;
  if (layout_.mode == WriteMode::Keyed) return write_keyed(connection, lines);
  run_with_rows(connection, insert_sql(false), columns_.size(), lines);
}

void PostgresTableWriter::write_keyed(PostgresConnection& connection, const Rows& lines) {
  using Kind = NetChange::Kind;
  Rows deleted;
  Rows deleted_with_nulls;
  Rows upserted;
  Rows inserted;
  for (const NetChange& change :
       net_changes(lines, layout_.key_size, options_.on_conflict_do_nothing)) {
    if (change.evades_index) {
      deleted_with_nulls.push_back(change.row);
    } else if (change.kind == Kind::Delete) {
      deleted.push_back(change.row);
    }
    if (change.kind == Kind::Delete) continue;
    (change.kind == Kind::Insert ? inserted : upserted).push_back(change.row);
  }
  run_with_rows(connection, delete_sql(false), layout_.key_size, deleted);
  run_with_rows(connection, delete_sql(true), layout_.key_size, deleted_with_nulls);
  run_with_rows(connection, insert_sql(true), columns_.size(), upserted);
  if (!inserted.empty()) insert(connection, inserted);
}

void PostgresTableWriter::insert(PostgresConnection& connection, const Rows& rows) {
  std::string lines;
  for (size_t row = 0; copy_works_ && row < rows.size(); ++row) lines.append(rows[row]) += '\n';
  if (try_copy(connection, {&lines, 1})) return;
  run_with_rows(connection, insert_sql(!options_.on_conflict_do_nothing), columns_.size(), rows);
}

bool PostgresTableWriter::try_copy(PostgresConnection& connection,
                                   std::span<const std::string> chunks) {
  if (!copy_works_) return false;
  try {
    connection.copy_in(fmt::format("SAVEPOINT before_copy; COPY {} ({}) FROM STDIN", table_.name,
                                   names_sql(columns_.size())),
                       chunks);
  } catch (const PostgresError& error) {
    if (error.sqlstate() != kUniqueViolation && error.sqlstate() != kFeatureNotSupported) throw;
    connection.run("ROLLBACK TO before_copy");
    copy_works_ = false;
  }
  return copy_works_;
}

void PostgresTableWriter::run_with_rows(PostgresConnection& connection, const std::string& sql,
                                        size_t columns, const Rows& rows) const {
  std::vector<std::string> arrays(columns);
  std::vector<std::string_view> values;
  std::string unescaped;
  size_t count = 0;
  size_t bytes = 0;
  for (const std::string_view& row : rows) {
    split_copy_row(row, values);
    for (size_t column = 0; column < columns; ++column) {
      std::string& array = arrays[column] += count == 0 ? '{' : ',';
      if (values[column] == kCopyNull) {
        array += "NULL";
      } else {
        append_postgres_member(array, copy_unescaped(values[column], unescaped));
      }
    }
    ++count;
    bytes += row.size();
    const bool is_full =
        count == options_.max_records_in_buffer || bytes >= options_.max_buffer_size_bytes;
    if (!is_full && &row != &rows.back()) continue;
    for (std::string& array : arrays) array += '}';
    connection.run(sql, arrays);
    for (std::string& array : arrays) array.clear();
    count = bytes = 0;
  }
}

std::string PostgresTableWriter::names_sql(size_t columns) const {
  std::vector<std::string> names;
  for (size_t i = 0; i < columns; ++i) names.push_back(postgres_name(columns_[i].name));
  return absl::StrJoin(names, ", ");
}

std::string PostgresTableWriter::rows_sql(size_t columns) const {
  std::vector<std::string> casts;
  std::vector<std::string> arrays;
  for (size_t i = 0; i < columns; ++i) {
    casts.push_back(
        fmt::format("{0}::{1} AS {0}", postgres_name(columns_[i].name), columns_[i].cast_type));
    arrays.push_back(fmt::format("${}::text[]", i + 1));
  }
  return fmt::format("SELECT {} FROM unnest({}) AS given ({})", absl::StrJoin(casts, ", "),
                     absl::StrJoin(arrays, ", "), names_sql(columns));
}

std::string PostgresTableWriter::insert_sql(bool overwrites) const {
  const std::string sql = fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE {}", table_.name,
                                      names_sql(columns_.size()), rows_sql(columns_.size()));
  if (layout_.key_size == 0) {
    return sql + (options_.on_conflict_do_nothing ? " ON CONFLICT DO NOTHING" : "");
  }
  std::vector<std::string> assignments;
  for (size_t i = layout_.key_size; overwrites && i < columns_.size(); ++i) {
    assignments.push_back(fmt::format("{0} = excluded.{0}", postgres_name(columns_[i].name)));
  }
  return fmt::format(
      "{} ON CONFLICT ({}) DO {}", sql, names_sql(layout_.key_size),
      assignments.empty() ? "NOTHING" : "UPDATE SET " + absl::StrJoin(assignments, ", "));
}

std::string PostgresTableWriter::delete_sql(bool has_nulls) const {
  if (layout_.key_size == 0) return "DELETE FROM " + table_.name;
  std::vector<std::string> matches;
  for (size_t i = 0; i < layout_.key_size; ++i) {
    const std::string name = postgres_name(columns_[i].name);
    // Unlike IS NOT DISTINCT FROM, this can use the index.
    matches.push_back(has_nulls
                          ? fmt::format("(t.{0} = d.{0} OR t.{0} IS NULL AND d.{0} IS NULL)", name)
                          : fmt::format("t.{0} = d.{0}", name));
  }
  return fmt::format("DELETE FROM {} t USING ({}) d WHERE {}", table_.name,
                     rows_sql(layout_.key_size), absl::StrJoin(matches, " AND "));
}

}  // namespace frun
