#include "transports/postgres/postgres_connection.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <libpq-fe.h>
#include <openssl/ssl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

constexpr std::chrono::seconds kPostgresConnectTimeout{10};
constexpr size_t kCopyPieceBytes = size_t{128} << 10;
constexpr size_t kSqlstateSize = 5;

/// Without the probes, the session of a machine that has vanished keeps its locks and its slot for
/// two hours, and the next run waits for them.
constexpr const char* kPostgresSession =
    "SET DateStyle = ISO; SET TimeZone = UTC; SET bytea_output = hex; SET extra_float_digits = 3; "
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3";

std::string without_nul(std::string_view text) {
  if (text.find('\0') == text.npos) return std::string(text);
  throw RunError(fmt::format("PostgreSQL has no NUL character, which \"{}\" holds", excerpt(text)));
}

bool is_transient_sqlstate(std::string_view code) {
  // A broken protocol, and a limit that only the configuration can raise.
  if (code == "08P01" || code == "53400") return false;
  // Connections, conflicts, resources, shutdowns, a slot in use, and a lock's time-out.
  constexpr auto kPassing =
      std::to_array<std::string_view>({"08", "40", "53", "57P", "55006", "55P03"});
  return std::ranges::any_of(kPassing, [&](auto start) { return code.starts_with(start); });
}

/// libpq gives these faults of its own no code.
bool is_permanent_connect_fault(const std::string& text) {
  // What is in quotes is a name, such as that of the host "orders-service".
  std::string message;
  bool is_name = false;
  for (const auto& part : absl::StrSplit(text, '"')) {
    if (!std::exchange(is_name, !is_name)) message.append(part.data(), part.size());
  }
  constexpr auto kWords = std::to_array<std::string_view>(
      {"certificate", "private key", "password", "authentication", "invalid ", "SSL was required",
       "alert unknown ca", "channel binding", "service"});
  if (message.find("could not translate host name") != message.npos) return false;
  return std::ranges::any_of(kWords, [&](auto word) { return message.find(word) != message.npos; });
}

/// The `connect_timeout` of the URI or the environment, which libpq leaves to those who poll.
std::chrono::seconds connect_timeout_of(PGconn* session) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfo(session),
                                                                             PQconninfoFree);
  for (const PQconninfoOption* option = options.get();
       option != nullptr && option->keyword != nullptr; ++option) {
    if (option->keyword != std::string_view("connect_timeout") || option->val == nullptr) continue;
    const int64_t seconds = parse_integer(option->val).value_or(0);
    if (seconds > 0) return std::chrono::seconds(std::min(seconds, kLongestTimeoutSecs));
  }
  return kPostgresConnectTimeout;
}

/// Removes the codes from a verbose message, and returns the last.
std::string take_sqlstate(std::string& message) {
  constexpr std::string_view kSeverityEnd = ":  ";
  std::string code;
  for (size_t at = message.find(kSeverityEnd); at != message.npos;
       at = message.find(kSeverityEnd, at)) {
    at += kSeverityEnd.size();
    const std::string_view rest = std::string_view(message).substr(at);
    if (rest.find(": ") != kSqlstateSize || !is_ascii_digit(rest[1])) continue;
    code = rest.substr(0, kSqlstateSize);
    message.erase(at - 1, kSqlstateSize + 2);
  }
  return code;
}

/// Without libpq's advice, and the place in the server's source.
std::string libpq_message_on_one_line(const std::string& message) {
  std::vector<std::string> lines = absl::StrSplit(message, '\n', absl::SkipEmpty());
  std::erase_if(lines, [](auto& line) { return line[0] == '\t' || line.starts_with("LOCATION:"); });
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  return absl::StrJoin(lines, "; ");
}

[[noreturn]] void throw_postgres_error(const PGresult* result, bool is_connected) {
  const auto field = [result](int code) {
    const char* text = PQresultErrorField(result, code);
    return std::string(text != nullptr ? text : "");
  };
  const std::string code = field(PG_DIAG_SQLSTATE);
  std::string message =
      "PostgreSQL: " + (code.empty() ? libpq_message_on_one_line(PQresultErrorMessage(result))
                                     : field(PG_DIAG_MESSAGE_PRIMARY));
  if (!is_connected || is_transient_sqlstate(code)) throw TransientError(message);
  for (const auto& [label, part] : {std::pair{"detail", PG_DIAG_MESSAGE_DETAIL},
                                    {"where", PG_DIAG_CONTEXT},
                                    {"hint", PG_DIAG_MESSAGE_HINT}}) {
    if (!field(part).empty()) message += fmt::format("\n  {}: {}", label, field(part));
  }
  throw PostgresError(message, code);
}

/// libpq's keywords and values, of which later ones override earlier ones.
class ConnectionParameters {
 public:
  void set(const char* keyword, std::string value) {
    keywords_.push_back(keyword);
    values_.push_back(std::move(value));
  }

  /// libpq reads PEM only from files, so text goes into one that has no name on any disk.
  void set_pem(const char* keyword, const std::optional<std::string>& text,
               const std::optional<std::filesystem::path>& path) {
    if (!text) {
      if (!path) return;
      // libpq would pass over a client certificate that is missing.
      if (access(path->c_str(), R_OK) != 0) throw_system_error("cannot read " + path->string());
      return set(keyword, path->string());
    }
    const int file = files_.emplace_back(memfd_create(keyword, MFD_CLOEXEC)).get();
    if (file < 0 || fchmod(file, S_IRUSR) != 0 ||
        write(file, text->data(), text->size()) != static_cast<ssize_t>(text->size())) {
      throw_system_error("cannot hand a certificate to libpq");
    }
    set(keyword, fmt::format("/proc/self/fd/{}", file));
  }

  /// This must live until the connection is made.
  PGconn* start() const {
    std::vector<const char*> keywords = keywords_;
    keywords.push_back(nullptr);
    std::vector<const char*> values;
    for (const std::string& value : values_) values.push_back(value.c_str());
    values.push_back(nullptr);
    return PQconnectStartParams(keywords.data(), values.data(), 1);
  }

 private:
  std::vector<const char*> keywords_;
  std::vector<std::string> values_;
  std::vector<Descriptor> files_;
};

ConnectionParameters connection_parameters(const PostgresOptions& options, bool replicates) {
  ConnectionParameters parameters;
  parameters.set("fallback_application_name", "feldera-run");
  // A server that has vanished is noticed within a minute.
  parameters.set("keepalives_idle", "30");
  parameters.set("keepalives_interval", "10");
  parameters.set("keepalives_count", "3");
  parameters.set("dbname", options.uri);
  parameters.set("client_encoding", "UTF8");
  parameters.set("replication", replicates ? "database" : "false");
  if (options.ssl_ca_pem || options.ssl_ca_location) {
    parameters.set("sslmode", options.verify_hostname ? "verify-full" : "verify-ca");
  }
  parameters.set_pem("sslrootcert", options.ssl_ca_pem, options.ssl_ca_location);
  parameters.set_pem("sslcert", options.ssl_client_pem, options.ssl_client_location);
  parameters.set_pem("sslcert", std::nullopt, options.ssl_certificate_chain_location);
  parameters.set_pem("sslkey", options.ssl_client_key, options.ssl_client_key_location);
  return parameters;
}

}  // namespace

std::string postgres_name(std::string_view text) {
  return '"' + absl::StrReplaceAll(without_nul(text), {{"\"", "\"\""}}) + '"';
}

std::string postgres_string(std::string_view text) {
  // An E string means the same whatever standard_conforming_strings says.
  return "E'" + absl::StrReplaceAll(without_nul(text), {{"'", "''"}, {"\\", "\\\\"}}) + '\'';
}

PostgresRows::PostgresRows(pg_result* result) : result_(result, PQclear) {}

size_t PostgresRows::size() const { return PQntuples(result_.get()); }

std::string PostgresRows::text(size_t row, size_t column) const {
  const char* value = PQgetvalue(result_.get(), static_cast<int>(row), static_cast<int>(column));
  if (value == nullptr) throw RunError("PostgreSQL has answered with less than was asked for");
  return value;
}

int64_t PostgresRows::number(size_t row, size_t column) const {
  return parse_integer(text(row, column)).value_or(0);
}

PostgresConnection::PostgresConnection(const PostgresOptions& options, Kind kind,
                                       const std::stop_token& stop)
    : waiter_(std::in_place, stop), session_(nullptr, PQfinish), message_(nullptr, PQfreemem) {
  connect(options, kind);
  run(kPostgresSession);
}

PostgresConnection::~PostgresConnection() = default;

void PostgresConnection::connect(const PostgresOptions& options, Kind kind) {
  const ConnectionParameters parameters = connection_parameters(options, kind == Kind::Replication);
  session_.reset(parameters.start());
  PGconn* session = session_.get();
  if (session == nullptr) throw std::bad_alloc();
  // Only so does libpq tell the code with which a server refuses a connection.
  PQsetErrorVerbosity(session, PQERRORS_VERBOSE);
  PQsetNoticeProcessor(
      session, [](void* /*unused*/, const char* /*notice*/) {}, nullptr);

  const std::chrono::seconds timeout = connect_timeout_of(session);
  std::string silences;
  for (auto need = PGRES_POLLING_WRITING; need != PGRES_POLLING_OK; need = PQconnectPoll(session)) {
    if (PQstatus(session) == CONNECTION_BAD) fail_to_connect(silences + PQerrorMessage(session));
    const Waiter::Woken woken = need == PGRES_POLLING_READING
                                    ? waiter_->wait(PQsocket(session), timeout)
                                    : waiter_->wait_to_write(PQsocket(session), timeout);
    if (woken == Waiter::Woken::Readable) continue;
    silences +=
        fmt::format("\"{}\", port {}, has not answered\n", PQhost(session), PQport(session));
    if (woken == Waiter::Woken::Stopped || PQstatus(session) != CONNECTION_STARTED) {
      fail_to_connect(silences);
    }
    shutdown(PQsocket(session), SHUT_RDWR);  // So libpq goes on to the next address or host.
  }
  PQsetErrorVerbosity(session, PQERRORS_DEFAULT);
}

void PostgresConnection::fail_to_connect(std::string_view cause) const {
  std::string message = libpq_message_on_one_line(std::string(cause));
  const std::string code = take_sqlstate(message);
  const bool is_transient =
      code.empty() ? !is_permanent_connect_fault(message) : is_transient_sqlstate(code);
  if (const char* user = PQuser(session_.get())) {
    for (const std::string_view noun : {"user", "role"}) {
      absl::StrReplaceAll({{fmt::format("{} \"{}\"", noun, user), fmt::format("{} ***", noun)}},
                          &message);
    }
  }
  message.insert(0, "cannot connect to PostgreSQL: ");
  if (is_transient) throw TransientError(message);
  throw PostgresError(message, code);
}

void PostgresConnection::require(bool succeeded) const {
  if (succeeded) return;
  throw TransientError("lost the connection to PostgreSQL: " +
                       libpq_message_on_one_line(PQerrorMessage(session_.get())));
}

PostgresRows PostgresConnection::run(const std::string& sql,
                                     std::span<const std::string> parameters) {
  std::vector<const char*> values;
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  const int sent = values.empty() ? PQsendQuery(session_.get(), sql.c_str())
                                  : PQsendQueryParams(session_.get(), sql.c_str(),
                                                      static_cast<int>(values.size()), nullptr,
                                                      values.data(), nullptr, nullptr, 0);
  require(sent == 1);
  return collect();
}

std::vector<PostgresField> PostgresConnection::describe(const std::string& query) {
  require(PQsendPrepare(session_.get(), "", without_nul(query).c_str(), 0, nullptr) == 1);
  collect();
  require(PQsendDescribePrepared(session_.get(), "") == 1);
  const PostgresRows description = collect();
  const PGresult* result = description.result_.get();
  std::vector<PostgresField> fields;
  for (int field = 0; field < PQnfields(result); ++field) {
    fields.push_back({PQfname(result, field), PQftype(result, field)});
  }
  return fields;
}

PostgresRows PostgresConnection::collect() {
  PostgresRows kept(nullptr);
  bool has_failed = false;
  while (true) {
    while (PQisBusy(session_.get()) == 1) await();
    PostgresRows next(PQgetResult(session_.get()));
    if (!next.result_) break;
    const ExecStatusType status = PQresultStatus(next.result_.get());
    is_streaming_ = status == PGRES_COPY_BOTH;
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
      return next;
    }
    if (has_failed) continue;
    has_failed = status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE;
    kept = std::move(next);
  }
  if (has_failed)
    throw_postgres_error(kept.result_.get(), PQstatus(session_.get()) == CONNECTION_OK);
  return kept;
}

void PostgresConnection::copy_in(const std::string& sql, std::span<const std::string> data) {
  run(sql);
  for (const std::string& bytes : data) {
    for (size_t at = 0; at < bytes.size(); at += kCopyPieceBytes) {
      send_message(std::string_view(bytes).substr(at, kCopyPieceBytes));
    }
  }
  require(PQputCopyEnd(session_.get(), nullptr) == 1);
  collect();
}

void PostgresConnection::copy_out(const std::string& sql,
                                  const std::function<void(std::string_view)>& take_row) {
  run(sql);
  while (const std::optional<std::string_view> row = next_message()) {
    row->empty() ? await() : take_row(row->substr(0, row->size() - 1));
  }
}

std::optional<std::string_view> PostgresConnection::next_message() {
  char* bytes = nullptr;
  const int size = PQgetCopyData(session_.get(), &bytes, 1);
  message_.reset(bytes);
  if (size >= 0) return std::string_view(bytes, size);
  require(size == -1);
  collect();
  return std::nullopt;
}

bool PostgresConnection::receive_decrypted() {
  const auto* tls = static_cast<const SSL*>(PQsslStruct(session_.get(), "OpenSSL"));
  if (tls == nullptr || SSL_pending(tls) == 0) return false;
  require(PQconsumeInput(session_.get()) == 1);
  return true;
}

bool PostgresConnection::receive() {
  if (receive_decrypted()) return true;
  const Waiter::Woken woken = waiter_->wait(PQsocket(session_.get()), std::chrono::seconds(0));
  if (woken != Waiter::Woken::Readable) return false;
  require(PQconsumeInput(session_.get()) == 1);
  return true;
}

void PostgresConnection::await(int other) {
  require(PQstatus(session_.get()) == CONNECTION_OK);
  if (receive_decrypted()) return;
  if (waiter_->wait_for_either(PQsocket(session_.get()), other) == Waiter::Woken::Stopped) {
    if (!is_streaming_) cancel();
    throw TransientError("stopped while waiting for PostgreSQL");
  }
  require(PQconsumeInput(session_.get()) == 1);
}

void PostgresConnection::send_message(std::string_view bytes) {
  require(PQputCopyData(session_.get(), bytes.data(), static_cast<int>(bytes.size())) == 1 &&
          PQflush(session_.get()) == 0);
}

void PostgresConnection::cancel() const {
  const std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> request(PQgetCancel(session_.get()),
                                                                   PQfreeCancel);
  std::array<char, 256> fault{};
  PQcancel(request.get(), fault.data(), fault.size());
}

void probe_postgres(const PostgresOptions& options, PostgresConnection::Kind kind,
                    const std::function<void(PostgresConnection&)>& check) {
  try {
    PostgresConnection connection(options, kind, {});
    // Nothing can stop this, so it must not wait for long.
    connection.run("SET lock_timeout = '1s'");
    check(connection);
  } catch (const TransientError&) {
    return;  // `run` retries.
  }
}

}  // namespace frun
