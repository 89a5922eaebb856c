#pragma once

#include "transports/postgres/postgres_catalog.hpp"
#include "transports/postgres/postgres_encoder.hpp"

namespace frun {

struct PostgresOutputOptions : PostgresOptions {
  std::string table;
  bool logs_changes = false;
  std::string cdc_op_column = "__feldera_op";
  std::string cdc_ts_column = "__feldera_ts";
  bool on_conflict_do_nothing = false;
  std::optional<size_t> max_records_in_buffer;
  size_t max_buffer_size_bytes = size_t{1} << 20;
  size_t threads = 1;
};

/// Applies a view's encoded changes to a table.
///
/// New rows go by COPY, until one meets a row that the table has already. All else goes in
/// statements that take an array for each column.
class PostgresTableWriter {
 public:
  /// Throws RunError unless the table can take the view. `options` must outlive this.
  PostgresTableWriter(PostgresConnection& connection, const PostgresOutputOptions& options,
                      const EncodeTarget& target);

  const PostgresTable& table() const { return table_; }
  const PostgresLayout& layout() const { return layout_; }

  /// Within a transaction. Each of `chunks` has whole lines.
  void write(PostgresConnection& connection, std::span<const std::string> chunks);

 private:
  using Rows = std::vector<std::string_view>;

  std::vector<PostgresColumn> find_view_columns(const EncodeTarget& target) const;
  void choose_mode(PostgresConnection& connection, const EncodeTarget& target,
                   const std::vector<PostgresColumn>& view_columns);
  void add_log_columns();

  void write_keyed(PostgresConnection& connection, const Rows& lines);
  void insert(PostgresConnection& connection, const Rows& rows);
  /// False, and without effect, if the rows need INSERT.
  bool try_copy(PostgresConnection& connection, std::span<const std::string> chunks);
  /// Runs `sql` with the first `columns` values of each row, in as many parts as the options ask.
  void run_with_rows(PostgresConnection& connection, const std::string& sql, size_t columns,
                     const Rows& rows) const;

  std::string names_sql(size_t columns) const;
  std::string rows_sql(size_t columns) const;
  std::string insert_sql(bool overwrites) const;
  std::string delete_sql(bool has_nulls) const;

  const PostgresOutputOptions& options_;
  PostgresTable table_;
  PostgresLayout layout_;
  /// One for each value of a line.
  std::vector<PostgresColumn> columns_;
  bool copy_works_ = true;
};

}  // namespace frun
