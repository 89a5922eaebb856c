#include "transports/postgres/capture_group.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace frun {

size_t CaptureGroup::add(Member member) {
  for (const Member& other : members_) {
    if (!member.slot_name || member.slot_name != other.slot_name) continue;
    throw RunError(
        fmt::format("the connectors of {} and {} both have the `slot_name` {}\n"
                    "  hint: each needs a slot of its own",
                    other.table, member.table, *member.slot_name));
  }
  members_.push_back(member);
  return members_.size() - 1;
}

Lsn CaptureGroup::agree_on_end(Lsn proposed, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  ends_.push_back(proposed);
  all_proposed_.notify_all();
  if (!all_proposed_.wait(lock, stop, [this] { return ends_.size() == members_.size(); })) {
    throw TransientError("stopped while waiting for the other tables");
  }
  return std::ranges::max(ends_);
}

HeldRecords CaptureGroup::take_rows(size_t member, const PostgresOptions& options,
                                    const std::stop_token& stop, const Warn& warn) {
  const std::lock_guard lock(mutex_);
  if (!rows_.empty()) return std::move(rows_[member]);
  PostgresConnection connection(options, PostgresConnection::Kind::Plain, stop);
  connection.run("SET statement_timeout = 0; BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
  // These lock all tables before any is read, since one that is rewritten later would seem empty.
  std::vector<SnapshotQuery> queries;
  for (const Member& each : members_) {
    const auto published = PublishedTable::find(connection, each.publication, each.table, warn);
    queries.push_back(SnapshotQuery::of(connection, published, each.target, warn));
  }
  std::vector<HeldRecords> rows;
  for (const SnapshotQuery& query : queries) rows.push_back(query.read(connection));
  rows_ = std::move(rows);
  return std::move(rows_[member]);
}

}  // namespace frun
