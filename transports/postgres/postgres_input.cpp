#include "transports/postgres/postgres_input.hpp"

#include <fmt/core.h>

#include "core/connector/fields.hpp"
#include "core/connector/registry.hpp"
#include "transports/postgres/postgres_records.hpp"

namespace frun {
namespace {

/// Rows are given in parts of this size. A result within one part counts whole or not at all.
constexpr size_t kResultPartBytes = size_t{8} << 20;
constexpr const char* kResultDoneNote = "done";

struct PostgresInputOptions : PostgresOptions {
  std::string query;
};

/// Stands for the first rows of a result, in any order.
struct ResultPrefix {
  int64_t rows = 0;
  uint64_t hash = 0;

  void add(std::string_view row) {
    ++rows;
    hash += Fingerprint::of(row).hash;
  }
  static auto fields(auto& self) { return std::tie(self.rows, self.hash); }
};

/// Runs a query once. If it has to run it again, it passes over the rows that it has given.
class PostgresInput final : public Source {
 public:
  explicit PostgresInput(PostgresInputOptions options) : options_(std::move(options)) {}

  SourceInfo info(bool /*once*/) const override { return {}; }

  std::unique_ptr<InputFormat> own_format(const ConnectorRegistry& /*registry*/) override {
    return postgres_record_format(false);
  }

  /// A query may hold a secret.
  std::string identity() const override {
    return fmt::format("query {:016x}", Fingerprint::of(options_.query).hash);
  }

  void fit_to(const DecodeTarget& target) override { target_ = target; }

  void resume(const InputPosition& position) override {
    is_done_ = position.notes.contains(kResultDoneNote);
    if (!position.cursor.empty()) given_ = unpack_fields<ResultPrefix>(position.cursor);
  }

  void open(bool once) override {
    once_ = once;
    if (is_done_) return;
    probe_postgres(options_, PostgresConnection::Kind::Plain, [this](auto& connection) {
      place_postgres_fields(target_, connection.describe(options_.query), "the query", [](auto) {});
    });
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    if (is_done_) return;
    Retry retry(retry_patience(once_, options_.retry_timeout_secs), feed);
    retry.run([&] { read(feed, retry, stop); }, stop);
  }

 private:
  void read(Feed& feed, Retry& retry, const std::stop_token& stop) {
    PostgresConnection connection(options_, PostgresConnection::Kind::Plain, stop);
    // A scan that joined another one midway would not start with the same rows next time.
    connection.run("BEGIN READ ONLY; SET LOCAL synchronize_seqscans = off");
    const std::vector<PostgresField> fields = connection.describe(options_.query);
    const FieldPlaces places = place_postgres_fields(
        target_, fields, "the query", [&](std::string_view text) { feed.warn(text); });
    check_postgres_types(connection, target_, fields, places);

    HeldRecords held;
    ResultPrefix seen;
    connection.copy_out(fmt::format("COPY ({}\n) TO STDOUT", options_.query), [&](auto row) {
      seen.add(row);
      if (seen.rows == given_.rows && seen.hash != given_.hash) fail_to_resume();
      if (seen.rows <= given_.rows) return;
      held.add_row(row, fields.size(), places);
      if (held.bytes() < kResultPartBytes) return;
      give(feed, held, seen, false);
      retry.progressed();
    });
    if (seen.rows < given_.rows) fail_to_resume();
    give(feed, held, seen, true);
  }

  void give(Feed& feed, HeldRecords& held, const ResultPrefix& seen, bool is_last) {
    held.give(feed, given_.rows + 1, 1);
    given_ = seen;
    feed.set_cursor(pack_fields(given_));
    if (is_last) feed.set_note(kResultDoneNote, "true");
    feed.end_transaction();
    feed.flush();
  }

  [[noreturn]] void fail_to_resume() const {
    throw RunError(fmt::format(
        "the query was broken off after {} rows, and no longer starts with those\n"
        "  hint: start again, with --fresh if state is kept; a query with ORDER BY can go on as "
        "long as its earlier rows stay the same",
        given_.rows));
  }

  PostgresInputOptions options_;
  DecodeTarget target_;
  bool once_ = true;
  bool is_done_ = false;
  ResultPrefix given_;
};

void check_postgres_query(PostgresInputOptions& options, const OptionCheck& check) {
  options.query.erase(options.query.find_last_not_of("; \t\r\n") + 1);
  if (options.query.empty()) check.fail("query", "`query` is empty");
}

}  // namespace

void register_postgres_input(ConnectorRegistry& registry) {
  using Options = PostgresInputOptions;
  registry.add_input<PostgresInput>(with_postgres_connection(
      postgres_spec<Options>("postgres_input", "Reads the rows of a PostgreSQL query, once.")
          .required("query", &Options::query, "One statement. Its columns are matched by name.")
          .validate(check_postgres_query)
          .example("Load a table",
                   R"({"uri": "postgresql://localhost/shop", "query": "SELECT * FROM part"})")));
}

}  // namespace frun
