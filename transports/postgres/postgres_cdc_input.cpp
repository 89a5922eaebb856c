#include "transports/postgres/postgres_cdc_input.hpp"

#include <fmt/core.h>

#include <atomic>

#include "core/connector/fields.hpp"
#include "core/connector/registry.hpp"
#include "transports/postgres/capture_group.hpp"
#include "transports/postgres/replication_slot.hpp"

namespace frun {
namespace {

constexpr const char* kSlotNote = "slot";
constexpr const char* kCapturedTableNote = "table";
/// How often a step is spent on passing the changes of other tables, so that the server can let go
/// of its log.
constexpr std::chrono::seconds kIdleAdvanceInterval{10};

struct PostgresCdcOptions : PostgresOptions {
  std::string publication;
  std::string source_table;
  std::optional<std::string> slot_name;
  bool ignores_truncate = false;
  bool ignores_column_changes = false;
};

/// Gives a table's snapshot as one transaction, and then each of its transactions. The cursor is
/// the place in the log after the last one, and the slot is never advanced past a durable cursor.
///
/// Until there is a cursor, nothing has been given, so the slot and the snapshot are made anew.
///
/// Each capture on a database has its own slot, and tells its Feed how far it has read. That keeps
/// a transaction over several tables in one step.
class PostgresCdcInput final : public Source {
 public:
  explicit PostgresCdcInput(PostgresCdcOptions options) : options_(std::move(options)) {
    enter(std::make_shared<CaptureGroup>());
  }

  SourceInfo info(bool /*once*/) const override {
    return {.live = true, .to_read_alike = options_.slot_name ? "remove its slot_name" : ""};
  }

  std::unique_ptr<InputFormat> own_format(const ConnectorRegistry& /*registry*/) override {
    return postgres_record_format(true);
  }

  std::string identity() const override {
    return fmt::format("{} in {}", options_.source_table, options_.publication);
  }

  void fit_to(const DecodeTarget& target) override { target_ = target; }

  bool join(Source& earlier) override {
    const auto* other = dynamic_cast<const PostgresCdcInput*>(&earlier);
    if (other == nullptr || other->options_.uri != options_.uri) return false;
    enter(other->group_);
    return true;
  }

  void resume(const InputPosition& position) override {
    keeps_state_ = true;
    if (!position.notes.contains(kSlotNote)) return;
    slot_.emplace(position.notes.at(kSlotNote), false);
    if (position.cursor.empty()) return;
    captured_ = CapturedTable::unpack(position.notes.at(kCapturedTableNote));
    durable_ = given_ = unpack_fields<Lsn>(position.cursor);
  }

  void acknowledge(const InputPosition& position) override {
    if (!position.cursor.empty()) durable_ = unpack_fields<Lsn>(position.cursor);
    if (position.notes.contains(kSlotNote)) acknowledged_->signal();
  }

  void open(bool once) override {
    once_ = once;
    acknowledged_.emplace();
    probe_postgres(options_, session_kind(), [this](PostgresConnection& connection) {
      const Warn ignore = [](std::string_view /*text*/) {};
      const PublishedTable published = find_table(connection, ignore);
      if (given_ == 0) SnapshotQuery::of(connection, published, target_, ignore);
    });
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    if (needs_slot() && !slot_ && !choose_slot(feed, stop)) return;
    Retry retry(retry_patience(once_, options_.retry_timeout_secs), feed);
    retry.run(
        [&] {
          try {
            needs_slot() ? read(feed, retry, stop) : read_without_slot(feed, stop);
          } catch (const TransientError&) {
            if (!stop.stop_requested()) connection_.reset();
            feed.flush();
            feed.report(Progress::Behind, 0);
            throw;
          }
        },
        stop);
  }

  void close() override {
    try {
      if (connection_ && connection_->is_streaming()) confirm();
    } catch (const TransientError&) {
      // The next run confirms it.
    }
    connection_.reset();
  }

 private:
  void enter(std::shared_ptr<CaptureGroup> group) {
    group_ = std::move(group);
    member_ =
        group_->add({options_.publication, options_.source_table, options_.slot_name, target_});
  }

  /// A run that ends and keeps nothing has no use for changes.
  bool needs_slot() const { return keeps_state_ || !once_; }

  PostgresConnection::Kind session_kind() const {
    return needs_slot() ? PostgresConnection::Kind::Replication : PostgresConnection::Kind::Plain;
  }

  /// Has the state hold the slot's name before the server does, so that no crash leaves a slot that
  /// nothing knows of. False on `stop`.
  bool choose_slot(Feed& feed, const std::stop_token& stop) {
    if (!keeps_state_) {
      slot_.emplace(ReplicationSlot::random_name(), true);
      return true;
    }
    slot_.emplace(options_.slot_name.value_or(ReplicationSlot::random_name()), false);
    feed.set_note(kSlotNote, slot_->name());
    feed.flush();
    feed.reach({});
    return Waiter(stop).wait(acknowledged_->descriptor()) == Waiter::Woken::Readable;
  }

  PublishedTable find_table(PostgresConnection& connection, const Warn& warn) const {
    if (needs_slot() && connection.run("SHOW wal_level").text(0, 0) != "logical") {
      throw RunError(
          "PostgreSQL does not log changes for logical replication\n"
          "  hint: run ALTER SYSTEM SET wal_level = logical, and restart the server");
    }
    PublishedTable published =
        PublishedTable::find(connection, options_.publication, options_.source_table, warn);
    if (given_ != 0 && published.table.oid != captured_.oid) fail_replaced_table(published.table);
    return published;
  }

  void read_without_slot(Feed& feed, const std::stop_token& stop) {
    group_->take_rows(member_, options_, stop, std::bind_front(&Feed::warn, &feed))
        .give(feed, 0, 0);
    feed.end_transaction();
    feed.reach({.number = 1, .is_start = true});  // Any place will do that all members give.
  }

  void read(Feed& feed, Retry& retry, const std::stop_token& stop) {
    const Warn warn = std::bind_front(&Feed::warn, &feed);
    connection_.emplace(options_, PostgresConnection::Kind::Replication, stop);
    connection_->run("SET statement_timeout = 0");
    const PublishedTable published = find_table(*connection_, warn);
    if (given_ == 0) read_snapshot(feed, published, warn);
    const PostgresTable& table = published.table;
    PgoutputReader reader({target_, table, captured_, options_.ignores_truncate,
                           options_.ignores_column_changes, warn});
    // The log tells of a changed column only with the next changed row, which may never come.
    const FieldPlaces places =
        place_postgres_fields(target_, published.fields, table.name, [](auto) {});
    reader.check_columns(CapturedTable::of(table.oid, published.fields, places));

    if (log_end_ == 0) {
      const Lsn end = find_log_end(*connection_);
      log_end_ = once_ ? group_->agree_on_end(end, stop) : end;
    }
    slot_->start(*connection_, options_.publication, given_);
    received_ = given_;
    confirmed_ = 0;
    follow(feed, reader, retry);
  }

  void read_snapshot(Feed& feed, const PublishedTable& published, const Warn& warn) {
    const SnapshotQuery query = SnapshotQuery::of(*connection_, published, target_, warn);
    slot_->warn_of_idle_others(*connection_, warn);
    const Lsn start = slot_->create_with_snapshot(*connection_);
    HeldRecords rows = query.read(*connection_);
    connection_->run("COMMIT");
    give(feed, rows, start, CapturedTable::of(published.table.oid, query.fields, query.places));
    feed.reach({.number = start, .is_start = true});
  }

  void give(Feed& feed, HeldRecords& records, Lsn end, const CapturedTable& table) {
    records.give(feed, static_cast<int64_t>(end), 0);
    if (table != captured_) {
      captured_ = table;
      feed.set_note(kCapturedTableNote, table.pack());
    }
    advance(feed, end);
    feed.end_transaction();
  }

  void advance(Feed& feed, Lsn place) {
    given_ = place;
    feed.set_cursor(pack_fields(place));
    if (!keeps_state_) durable_ = place;
  }

  void follow(Feed& feed, PgoutputReader& reader, Retry& retry) {
    bool has_caught_up = false;
    while (true) {
      if (once_ && (received_ >= log_end_ || has_passed_end_)) {
        advance(feed, received_);
        return feed.reach({log_end_});
      }
      if (!has_caught_up && received_ >= log_end_) {
        has_caught_up = true;
        retry.progressed();
        feed.report(Progress::AtEnd, 0);
      }
      const std::optional<std::string_view> message = connection_->next_message();
      if (!message) throw TransientError("PostgreSQL has ended the stream of changes");
      if (!message->empty()) {
        if (take(feed, reader, ReplicationMessage(*message))) retry.progressed();
        continue;
      }
      confirm();
      if (connection_->receive()) continue;
      feed.flush();
      if (has_caught_up && !reader.in_transaction()) feed.report(Progress::AtEnd, 0);
      connection_->await(acknowledged_->descriptor());
      acknowledged_->clear();
    }
  }

  /// True if it ends a transaction.
  bool take(Feed& feed, PgoutputReader& reader, ReplicationMessage message) {
    if (message.letter() == 'k') {
      take_keepalive(feed, reader, message);
      return false;
    }
    message.bytes(3 * sizeof(uint64_t));  // Two places in the log, and the time.
    const std::optional<Lsn> end = reader.read(message);
    if (!end) return false;
    has_passed_end_ = once_ && *end > log_end_;
    if (has_passed_end_) return true;
    received_ = std::max(received_, *end);
    reader.records().empty() ? pass_idle_log(feed)
                             : give(feed, reader.records(), *end, reader.captured());
    report_place(feed);
    return true;
  }

  void take_keepalive(Feed& feed, const PgoutputReader& reader, ReplicationMessage& message) {
    const Lsn sent = message.number(sizeof(Lsn));
    message.bytes(sizeof(uint64_t));  // The time.
    if (!reader.in_transaction()) {
      received_ = std::max(received_, sent);
      pass_idle_log(feed);
      report_place(feed);
    }
    // A server that is shutting down waits until all it has sent is durable, unless it is told
    // nothing of that.
    if (message.number(1) != 0) send_replication_status(*connection_, received_, 0);
  }

  void pass_idle_log(Feed& feed) {
    if (received_ == given_ || Retry::Clock::now() < next_idle_advance_) return;
    next_idle_advance_ = Retry::Clock::now() + kIdleAdvanceInterval;
    advance(feed, received_);
    feed.flush();
  }

  void report_place(Feed& feed) const {
    feed.reach({once_ ? std::min(received_, log_end_) : received_});
  }

  void confirm() {
    const Lsn durable = durable_;
    if (durable != confirmed_) send_replication_status(*connection_, received_, durable);
    confirmed_ = durable;
  }

  PostgresCdcOptions options_;
  DecodeTarget target_;
  std::shared_ptr<CaptureGroup> group_;
  size_t member_ = 0;
  bool once_ = true;
  bool keeps_state_ = false;
  std::optional<ReplicationSlot> slot_;
  CapturedTable captured_;
  std::optional<PostgresConnection> connection_;

  /// Where the log ended when this run began to follow it.
  Lsn log_end_ = 0;
  /// Under --once: a later transaction has come, which is left for the next run.
  bool has_passed_end_ = false;
  /// Each of these four is at or after the next. `given_` is 0 before the snapshot.
  Lsn received_ = 0;
  Lsn given_ = 0;
  std::atomic<Lsn> durable_ = 0;
  Lsn confirmed_ = 0;
  std::optional<Wakeup> acknowledged_;
  Retry::Clock::time_point next_idle_advance_;
};

void check_postgres_cdc(const PostgresCdcOptions& options, const OptionCheck& check) {
  if (options.publication.empty()) check.fail("publication", "`publication` is empty");
  if (options.source_table.empty()) check.fail("source_table", "`source_table` is empty");
  if (options.slot_name && !ReplicationSlot::is_valid_name(*options.slot_name)) {
    check.fail("slot_name", "a slot's name has 1 to 63 lower-case letters, digits and underscores");
  }
}

}  // namespace

void register_postgres_cdc_input(ConnectorRegistry& registry) {
  using Options = PostgresCdcOptions;
  registry.add_input<PostgresCdcInput>(with_postgres_connection(
      postgres_spec<Options>("postgres_cdc_input",
                             "Reads a PostgreSQL table, and then its changes as they commit.")
          .required("publication", &Options::publication, "A publication that has the table.")
          .required("source_table", &Options::source_table, "`TABLE` or `SCHEMA.TABLE`.")
          .optional("slot_name", &Options::slot_name,
                    "The replication slot that new state makes, in place of any of this name. "
                    "Unset, the name is random.")
          .choice("on_truncate", &Options::ignores_truncate,
                  "Whether TRUNCATE stops the run, or leaves the rows that it has read.",
                  {{"stop", false}, {"ignore", true}})
          .choice("on_column_change", &Options::ignores_column_changes,
                  "Whether it stops the run if a column that is read is added, dropped or retyped, "
                  "or earlier rows keep their values.",
                  {{"stop", false}, {"ignore", true}})
          .validate(check_postgres_cdc)
          .example("Follow a table",
                   R"({"uri": "postgresql://localhost/shop", "publication": "changes", )"
                   R"("source_table": "public.orders"})")));
}

}  // namespace frun
