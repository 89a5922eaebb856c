#pragma once

#include "transports/postgres/postgres_connection.hpp"

namespace frun {

/// An output's row in the table feldera_run_steps: the last step that it has committed.
///
/// Each transaction changes that row first. So its lock makes a new session wait for the outcome of
/// one that was cut off, and two processes cannot both write a step.
class PostgresStepMarker {
 public:
  /// Makes the table and the row, if they are missing. `schema` is SQL.
  PostgresStepMarker(PostgresConnection& connection, const std::string& schema,
                     std::string_view id);

  /// 0 before the first.
  uint64_t step() const { return step_; }

  /// Calls `write` within a transaction that ends with `step`, unless the last call, which failed,
  /// turns out to have committed that.
  void commit(PostgresConnection& connection, uint64_t step, const std::function<void()>& write);

  void remove(PostgresConnection& connection) const;

 private:
  void create_table(PostgresConnection& connection) const;
  /// The row has changed. Throws RunError unless that was our own commit of `step`.
  void check_committed(PostgresConnection& connection, uint64_t step) const;

  /// Both as SQL.
  std::string table_;
  std::string id_;
  uint64_t step_ = 0;
  /// A COMMIT has been sent, and not answered.
  bool is_in_doubt_ = false;
};

}  // namespace frun
