#include "transports/postgres/postgres_output.hpp"

#include <fmt/core.h>

#include "core/connector/fields.hpp"
#include "core/connector/random_id.hpp"
#include "core/connector/registry.hpp"
#include "transports/postgres/postgres_step_marker.hpp"
#include "transports/postgres/postgres_table_writer.hpp"

namespace frun {
namespace {

/// A transaction takes the steps that are waiting, until it has this much.
constexpr size_t kPostgresTransactionBytes = size_t{16} << 20;

class PostgresLineFormat final : public OutputFormat {
 public:
  /// The sink fills in `writer` when it opens, which is before an encoder is made.
  PostgresLineFormat(const PostgresOutputOptions& options,
                     const std::optional<PostgresTableWriter>& writer)
      : logs_changes_(options.logs_changes), writer_(writer) {}

  std::string check(const EncodeTarget& target) const override {
    if (logs_changes_ || target.append_only || target.key) return {};
    return "it can delete rows, and has no key to find them by in PostgreSQL; give the connector "
           "an `index` (CREATE INDEX), or write its changes with `mode: cdc`";
  }

  bool pairs_changes(const EncodeTarget& target) const override { return !target.append_only; }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const override {
    return make_postgres_encoder(target, writer_->layout());
  }

 private:
  bool logs_changes_;
  const std::optional<PostgresTableWriter>& writer_;
};

class PostgresOutput final : public Sink {
 public:
  explicit PostgresOutput(PostgresOutputOptions options) : options_(std::move(options)) {}

  SinkInfo info() const override {
    return {.topic = options_.table, .placement = options_.logs_changes ? "mode cdc" : ""};
  }

  std::unique_ptr<OutputFormat> own_format(const ConnectorRegistry& /*registry*/) override {
    return std::make_unique<PostgresLineFormat>(options_, writer_);
  }

  void attach(const SinkContext& context) override { context_ = context; }

  void open() override {
    if (options_.threads > 1) {
      context_.warn(
          "`threads` is ignored: one connection writes, so that a step is one transaction, and "
          "all workers encode for it");
    }
    const std::optional<SinkRecovery>& recovery = context_.recovery;
    const bool has_run = recovery && recovery->mark;
    const std::string id = recovery ? recovery->id : "feldera-run-" + random_hex(16);
    const auto attempt = [&] {
      connection_.emplace(options_, PostgresConnection::Kind::Plain, context_.stop);
      writer_.emplace(*connection_, options_, context_.target);
      marker_.emplace(*connection_, writer_->table().schema, id);
      connection_->ignore_stop();
    };
    // A server that an earlier run has reached is no typo, and may come back at any time.
    Retry(retry_patience(context_.once || !has_run, options_.retry_timeout_secs), context_)
        .establish(attempt);
    if (has_run) check_nothing_is_lost(unpack_fields<uint64_t>(*recovery->mark));
  }

  void begin_step(uint64_t step) override {
    if (bytes_ >= kPostgresTransactionBytes) flush();
    step_ = step;
  }

  void write(const OutputChunk& chunk) override {
    chunks_.push_back(chunk.bytes);
    bytes_ += chunk.bytes.size();
  }

  void flush() override {
    if (chunks_.empty()) return;
    Retry retry(retry_patience(context_.once, options_.retry_timeout_secs), context_);
    retry.deliver([this] { commit(); });
    chunks_.clear();
    bytes_ = 0;
  }

  std::optional<uint64_t> committed_step() const override {
    return marker_->step() == 0 ? std::nullopt : std::optional(marker_->step());
  }

  std::string checkpoint() override { return pack_fields(marker_->step()); }

  void close() override {
    try {
      if (!context_.recovery && connection_) marker_->remove(*connection_);
    } catch (const TransientError&) {
      // The row that stays does no harm.
    }
    connection_.reset();
  }

 private:
  void check_nothing_is_lost(uint64_t committed) const {
    if (marker_->step() >= committed) return;
    throw RunError(fmt::format(
        "{} has the steps up to {}, but an earlier run committed step {}\n"
        "  hint: this is another database, or an older copy; --fresh starts again from empty",
        writer_->table().name, marker_->step(), committed));
  }

  void commit() {
    try {
      if (!connection_) {
        connection_.emplace(options_, PostgresConnection::Kind::Plain, std::stop_token());
      }
      marker_->commit(*connection_, step_, [this] { writer_->write(*connection_, chunks_); });
    } catch (const RunError&) {
      connection_.reset();
      throw;
    }
  }

  PostgresOutputOptions options_;
  SinkContext context_;
  std::optional<PostgresConnection> connection_;
  std::optional<PostgresTableWriter> writer_;
  std::optional<PostgresStepMarker> marker_;
  /// The steps up to `step_` that have not been committed.
  std::vector<std::string> chunks_;
  size_t bytes_ = 0;
  uint64_t step_ = 0;
};

void check_postgres_output(const PostgresOutputOptions& options, const OptionCheck& check) {
  if (options.table.empty()) check.fail("table", "`table` is empty");
  const PostgresOutputOptions defaults;
  if (options.logs_changes && options.on_conflict_do_nothing) {
    check.fail("on_conflict_do_nothing", "`mode: cdc` only appends, so it has no conflicts");
  }
  if (!options.logs_changes && (options.cdc_op_column != defaults.cdc_op_column ||
                                options.cdc_ts_column != defaults.cdc_ts_column)) {
    check.fail("mode", "`cdc_op_column` and `cdc_ts_column` are for `mode: cdc`");
  }
}

}  // namespace

void register_postgres_output(ConnectorRegistry& registry) {
  using Options = PostgresOutputOptions;
  constexpr int64_t kLargestStatementBytes = int64_t{256} << 20;
  registry.add_output<PostgresOutput>(with_postgres_connection(
      postgres_spec<Options>("postgres_output", "Keeps a PostgreSQL table equal to a view.")
          .required("table", &Options::table, "`TABLE` or `SCHEMA.TABLE`, which must exist.")
          .choice("mode", &Options::logs_changes,
                  "Change the table's rows, or append a row for each change.",
                  {{"materialized", false}, {"cdc", true}})
          .optional("cdc_op_column", &Options::cdc_op_column,
                    "With `mode: cdc`, the column for `i`, `u` or `d`.")
          .optional("cdc_ts_column", &Options::cdc_ts_column,
                    "With `mode: cdc`, the column for the time of the output.")
          .optional("on_conflict_do_nothing", &Options::on_conflict_do_nothing,
                    "An insert leaves a row that the table has for its key. Updates still apply.")
          .optional("max_records_in_buffer", &Options::max_records_in_buffer,
                    "The most rows in one statement, other than COPY.", at_least(1))
          .optional("max_buffer_size_bytes", &Options::max_buffer_size_bytes,
                    "Such a statement takes no more rows once it has this many bytes.",
                    between(1, kLargestStatementBytes))
          .optional(
              "threads", &Options::threads,
              "Over 1, it is ignored with a warning: one connection writes, so that a step is "
              "one transaction.",
              at_least(1))
          .unsupported({"extra_columns"}, "give those columns a DEFAULT, or add them to the view")
          .validate(check_postgres_output)
          .example("Keep a table up to date",
                   R"({"uri": "postgresql://localhost/shop", "table": "low_price"})")));
}

}  // namespace frun
