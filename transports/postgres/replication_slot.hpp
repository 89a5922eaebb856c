#pragma once

#include "transports/postgres/pgoutput_reader.hpp"

namespace frun {

/// Where a replication session's server has written its log up to.
Lsn find_log_end(PostgresConnection& connection);

/// A logical replication slot, which makes the server keep its log from some place on.
class ReplicationSlot {
 public:
  /// A temporary one ends with the session that made it.
  ReplicationSlot(std::string name, bool is_temporary)
      : name_(std::move(name)), is_temporary_(is_temporary) {}

  static std::string random_name();
  static bool is_valid_name(std::string_view name);

  const std::string& name() const { return name_; }

  /// Makes it anew, and begins a transaction that sees just the changes before the place that it
  /// returns. Waits for the transactions that are writing.
  Lsn create_with_snapshot(PostgresConnection& connection) const;

  /// Warns of the slots of other pipelines that nothing is reading, such as those of old states.
  void warn_of_idle_others(PostgresConnection& connection, const Warn& warn) const;

  /// Starts the COPY that carries the changes after `from`. Throws RunError if some are gone.
  void start(PostgresConnection& connection, const std::string& publication, Lsn from) const;

 private:
  std::string name_;
  bool is_temporary_;
};

/// Tells the server that its log has been `received`, and need not be kept before `durable`, which
/// may be 0 to say nothing of that.
void send_replication_status(PostgresConnection& connection, Lsn received, Lsn durable);

}  // namespace frun
