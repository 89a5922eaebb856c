#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/connector/descriptor.hpp"
#include "transports/postgres/postgres_options.hpp"

struct pg_conn;
struct pg_result;

namespace frun {

/// `text` as a name, and as a string constant, in SQL. They throw RunError for a NUL.
std::string postgres_name(std::string_view text);
std::string postgres_string(std::string_view text);

/// The server has refused a statement, and would do so again.
class PostgresError : public RunError {
 public:
  PostgresError(const std::string& message, std::string sqlstate)
      : RunError(message), sqlstate_(std::move(sqlstate)) {}

  const std::string& sqlstate() const { return sqlstate_; }

 private:
  std::string sqlstate_;
};

/// A statement's result.
class PostgresRows {
 public:
  explicit PostgresRows(pg_result* result);

  size_t size() const;
  bool empty() const { return size() == 0; }
  /// Empty for NULL.
  std::string text(size_t row, size_t column) const;
  /// 0 for NULL.
  int64_t number(size_t row, size_t column) const;
  bool flag(size_t row, size_t column) const { return text(row, column) == "t"; }

 private:
  friend class PostgresConnection;

  std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
};

inline constexpr int32_t kNoTypeModifier = -1;

struct PostgresField {
  std::string name;
  /// The OID of its type.
  uint32_t type = 0;
  /// Of a table's column: what its type has in parentheses, such as a length, in PostgreSQL's code.
  int32_t modifier = kNoTypeModifier;
};

/// A session whose text is UTF-8, and whose times are ISO and UTC.
///
/// Calls throw PostgresError, or a TransientError, after which the session is of no more use. A
/// stop request ends a wait with a TransientError.
class PostgresConnection {
 public:
  /// A replication session takes no parameters, and cannot `describe`.
  enum class Kind : uint8_t { Plain, Replication };

  PostgresConnection(const PostgresOptions& options, Kind kind, const std::stop_token& stop);
  ~PostgresConnection();

  /// From now on, no wait ends for a stop.
  void ignore_stop() { waiter_.emplace(std::stop_token()); }

  /// The result of the last statement. With parameters, there may be only one.
  PostgresRows run(const std::string& sql, std::span<const std::string> parameters = {});
  /// The columns of a query, which is not run.
  std::vector<PostgresField> describe(const std::string& query);

  /// Runs `sql`, which ends with COPY FROM STDIN.
  void copy_in(const std::string& sql, std::span<const std::string> data);
  /// Runs COPY TO STDOUT. Rows come without their line break.
  void copy_out(const std::string& sql, const std::function<void(std::string_view)>& take_row);

  // These serve a COPY that `run` has started.

  /// It is a stream of changes, which a stop leaves open.
  bool is_streaming() const { return is_streaming_; }
  /// The next message that has been received whole, valid until the next call. Empty if there is
  /// none yet, and nothing at the COPY's end.
  std::optional<std::string_view> next_message();
  /// Reads what has arrived, without waiting. False if nothing has.
  bool receive();
  /// Waits until something arrives, or `other` is readable.
  void await(int other = -1);
  void send_message(std::string_view bytes);

 private:
  void connect(const PostgresOptions& options, Kind kind);
  [[noreturn]] void fail_to_connect(std::string_view cause) const;
  /// Throws unless a call of libpq has `succeeded`.
  void require(bool succeeded) const;
  /// Reads results up to the last one, or to the start of a COPY.
  PostgresRows collect();
  /// libpq may leave the rest of a TLS record unread, of which the socket shows nothing.
  bool receive_decrypted();
  void cancel() const;

  std::optional<Waiter> waiter_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> session_;
  std::unique_ptr<char, void (*)(void*)> message_;
  bool is_streaming_ = false;
};

/// For a source's `open`, so that a fault shows before any output is opened: calls `check` if the
/// server answers now.
void probe_postgres(const PostgresOptions& options, PostgresConnection::Kind kind,
                    const std::function<void(PostgresConnection&)>& check);

}  // namespace frun
