#include "transports/postgres/postgres_step_marker.hpp"

#include <fmt/core.h>

namespace frun {
namespace {

/// A step that the server has confirmed must outlast its crash, since the state will not keep it.
constexpr std::string_view kBeginDurableSql =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT set_config('synchronous_commit', 'local', true) "
    "WHERE current_setting('synchronous_commit') = 'off'";

}  // namespace

PostgresStepMarker::PostgresStepMarker(PostgresConnection& connection, const std::string& schema,
                                       std::string_view id)
    : table_(schema + ".feldera_run_steps"), id_(postgres_string(id)) {
  if (connection.run(fmt::format("SELECT to_regclass({}) IS NULL", postgres_string(table_)))
          .flag(0, 0)) {
    create_table(connection);
  }
  step_ = connection
              .run(fmt::format("{}; INSERT INTO {} AS t (id, step) VALUES ({}, 0) ON CONFLICT (id) "
                               "DO UPDATE SET step = t.step RETURNING step",
                               kBeginDurableSql, table_, id_))
              .number(0, 0);
  connection.run("COMMIT");
}

void PostgresStepMarker::create_table(PostgresConnection& connection) const {
  const std::string sql =
      fmt::format("CREATE TABLE {} (id text PRIMARY KEY, step bigint NOT NULL)", table_);
  try {
    connection.run(sql);
  } catch (const PostgresError& error) {
    // Another process has been quicker.
    for (const std::string_view duplicate : {"42P07", "42710", "23505"}) {
      if (error.sqlstate() == duplicate) return;
    }
    throw RunError(
        fmt::format("{}\n  hint: have this run, and grant SELECT, INSERT, UPDATE and DELETE: {}",
                    error.what(), sql));
  }
}

void PostgresStepMarker::commit(PostgresConnection& connection, uint64_t step,
                                const std::function<void()>& write) {
  const PostgresRows changed = connection.run(
      fmt::format("{}; UPDATE {} SET step = {} WHERE id = {} AND step = {} RETURNING step",
                  kBeginDurableSql, table_, step, id_, step_));
  if (changed.empty()) {
    check_committed(connection, step);
  } else {
    is_in_doubt_ = false;
    write();
    is_in_doubt_ = true;
  }
  connection.run("COMMIT");
  is_in_doubt_ = false;
  step_ = step;
}

void PostgresStepMarker::check_committed(PostgresConnection& connection, uint64_t step) const {
  const PostgresRows rows =
      connection.run(fmt::format("SELECT step FROM {} WHERE id = {}", table_, id_));
  const uint64_t found = rows.empty() ? 0 : rows.number(0, 0);
  if (is_in_doubt_ && found == step) return;
  throw RunError(fmt::format("{} has step {} for this output, which last committed step {}: {}",
                             table_, found, step_,
                             found > step_ ? "another process is running on a copy of the state"
                                           : "the database has lost what it had committed"));
}

void PostgresStepMarker::remove(PostgresConnection& connection) const {
  connection.run(fmt::format("DELETE FROM {} WHERE id = {}", table_, id_));
}

}  // namespace frun
