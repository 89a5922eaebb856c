#pragma once

#include "transports/postgres/captured_table.hpp"
#include "transports/postgres/postgres_records.hpp"

namespace frun {

/// A place in the server's write-ahead log.
using Lsn = uint64_t;

/// Takes the parts of a replication message from its front. Throws RunError where it ends early.
class ReplicationMessage {
 public:
  explicit ReplicationMessage(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(size_t size);
  char letter() { return bytes(1).front(); }
  /// Big-endian.
  uint64_t number(size_t size);
  std::string_view name();

 private:
  std::string_view rest_;
};

/// Throws RunError unless the old values that PostgreSQL logs are enough to delete a row of
/// `target`. `identifies` has an entry for each field.
void check_replica_identity(const DecodeTarget& target, const FieldPlaces& places,
                            const std::vector<bool>& identifies, std::string_view table);

/// Throws the RunError for a table that is not the one whose snapshot was taken.
[[noreturn]] void fail_replaced_table(const PostgresTable& table);

/// Turns the messages of the pgoutput plugin, in version 1, into the records of one table.
class PgoutputReader {
 public:
  struct Settings {
    const DecodeTarget& target;
    const PostgresTable& table;
    CapturedTable captured;
    bool ignores_truncate = false;
    bool ignores_column_changes = false;
    Warn warn;
  };

  explicit PgoutputReader(Settings settings) : settings_(std::move(settings)) {}

  /// For a message that ends a transaction, gives the place just after it. `records` then has all
  /// its changes.
  std::optional<Lsn> read(ReplicationMessage& message);

  /// Throws RunError if the rows so far may not be those of a table that has these columns now.
  /// Where the settings let that pass, returns what has changed.
  std::vector<std::string> check_columns(const CapturedTable& now) const;

  bool in_transaction() const { return in_transaction_; }
  HeldRecords& records() { return records_; }
  const CapturedTable& captured() const { return settings_.captured; }

 private:
  struct Datum {
    /// 't' for text, 'n' for NULL, and 'u' for a large value that an update has left as it was.
    char kind = 'n';
    std::string_view text;

    bool operator==(const Datum&) const = default;
  };
  using Tuple = std::vector<Datum>;

  void read_relation(ReplicationMessage& message);
  void read_change(char kind, ReplicationMessage& message);
  void read_truncate(ReplicationMessage& message) const;
  void read_tuple(ReplicationMessage& message, Tuple& tuple) const;
  void add_update(bool has_old);
  void add_record(RecordLetter letter, const Tuple& tuple);
  bool is_keyed() const { return !settings_.target.primary_key.empty(); }

  Settings settings_;
  bool in_transaction_ = false;
  HeldRecords records_;
  /// These follow the table's last description.
  FieldPlaces places_;
  std::vector<bool> identifies_;
  bool has_checked_identity_ = false;
  Tuple old_;
  Tuple new_;
};

}  // namespace frun
