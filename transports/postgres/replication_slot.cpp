#include "transports/postgres/replication_slot.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "core/connector/random_id.hpp"

namespace frun {
namespace {

constexpr std::string_view kSlotPrefix = "feldera_run_";
constexpr size_t kLongestSlotName = 63;
/// PostgreSQL counts time from the start of 2000.
constexpr std::chrono::seconds kPostgresEpoch{946'684'800};

std::string lsn_text(Lsn lsn) { return fmt::format("{:X}/{:X}", lsn >> 32, lsn & 0xffff'ffff); }

/// 0 for NULL.
Lsn parse_lsn(const std::string& text) {
  const auto half = [&](size_t at) { return std::strtoull(text.c_str() + at, nullptr, 16); };
  return half(0) << 32 | half(text.find('/') + 1);
}

/// Starts the random names that this process gives.
const std::string& own_slot_prefix() {
  static const std::string kPrefix = std::string(kSlotPrefix) + random_hex(8);
  return kPrefix;
}

}  // namespace

Lsn find_log_end(PostgresConnection& connection) {
  return parse_lsn(connection.run("IDENTIFY_SYSTEM").text(0, 2));
}

std::string ReplicationSlot::random_name() { return own_slot_prefix() + random_hex(8); }

bool ReplicationSlot::is_valid_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestSlotName &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == name.npos;
}

Lsn ReplicationSlot::create_with_snapshot(PostgresConnection& connection) const {
  connection.run(
      fmt::format("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots "
                  "WHERE slot_name = {} AND database = current_database() AND plugin = 'pgoutput'",
                  postgres_string(name_)));
  connection.run("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
  const PostgresRows slot =
      connection.run(fmt::format("CREATE_REPLICATION_SLOT {} {} LOGICAL pgoutput USE_SNAPSHOT",
                                 postgres_name(name_), is_temporary_ ? "TEMPORARY" : ""));
  return parse_lsn(slot.text(0, 1));
}

void ReplicationSlot::warn_of_idle_others(PostgresConnection& connection, const Warn& warn) const {
  // Those of the pipeline's other connectors are idle while they read their snapshots.
  const PostgresRows idle = connection.run(fmt::format(
      "SELECT slot_name FROM pg_replication_slots WHERE NOT active AND slot_name <> {} "
      "AND database = current_database() AND starts_with(slot_name, {}) "
      "AND NOT starts_with(slot_name, {}) ORDER BY 1",
      postgres_string(name_), postgres_string(kSlotPrefix), postgres_string(own_slot_prefix())));
  for (size_t row = 0; row < idle.size(); ++row) {
    warn(fmt::format(
        "PostgreSQL keeps its log for the replication slot {0}, which nothing is reading; if its "
        "pipeline or its state is gone, run SELECT pg_drop_replication_slot('{0}')",
        idle.text(row, 0)));
  }
}

void ReplicationSlot::start(PostgresConnection& connection, const std::string& publication,
                            Lsn from) const {
  const PostgresRows slot = connection.run(
      fmt::format("SELECT restart_lsn, confirmed_flush_lsn FROM pg_replication_slots "
                  "WHERE slot_name = {} AND database = current_database()",
                  postgres_string(name_)));
  const char* fault = nullptr;
  if (slot.empty()) {
    fault =
        is_temporary_ ? "has ended with its connection, since this run keeps no state" : "is gone";
  } else if (slot.text(0, 0).empty()) {
    fault = "has lost its log to max_slot_wal_keep_size";
  } else if (parse_lsn(slot.text(0, 1)) > from) {
    fault = "has been read further, by another process or a newer copy of the state";
  } else if (find_log_end(connection) < from) {
    fault = "is on a server that has gone back to an earlier time";
  }
  if (fault != nullptr) {
    throw RunError(fmt::format(
        "cannot read the changes after {}: the replication slot {} {}\n  hint: {} from a new "
        "snapshot",
        lsn_text(from), name_, fault,
        is_temporary_ ? "another run starts" : "--fresh starts again"));
  }
  // While steps are slow or paused we answer nothing, and this slot would not outlast a time-out.
  if (is_temporary_) connection.run("SET wal_sender_timeout = 0");
  // The strings of this command have no other escape.
  const std::string names = absl::StrReplaceAll(postgres_name(publication), {{"'", "''"}});
  connection.run(fmt::format(
      "START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names '{}')",
      postgres_name(name_), lsn_text(from), names));
}

void send_replication_status(PostgresConnection& connection, Lsn received, Lsn durable) {
  const auto now = std::chrono::system_clock::now().time_since_epoch() - kPostgresEpoch;
  const auto micros = static_cast<uint64_t>(now / std::chrono::microseconds(1));
  std::string status = "r";
  for (const uint64_t number : {received, durable, durable, micros}) {
    for (int shift = 56; shift >= 0; shift -= 8) status += static_cast<char>(number >> shift);
  }
  status += '\0';  // No answer is wanted.
  connection.send_message(status);
}

}  // namespace frun
