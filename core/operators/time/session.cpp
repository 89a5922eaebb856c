#include "core/operators/time/session.hpp"

#include "core/plan/time/time_rules.hpp"

namespace frun {
namespace {

WindowOrder session_order(const Node& node) {
  const auto& time = std::get<TimeNode>(node.op);
  return {time.keys, {{time.column}}};
}

}  // namespace

/// Gathers stored rows into batches, and emits them.
class SessionWindows::Output {
 public:
  Output(const SessionWindows& owner, const RowTable& table, const Task& task)
      : owner_(owner), table_(table), task_(task) {}

  void add(std::byte* group, const std::byte* row, const Session& session, int64_t weight) {
    groups_.push_back(group);
    rows_.push_back(row);
    starts_.push_back(static_cast<int64_t>(session.first));
    ends_.push_back(static_cast<int64_t>(session.last + owner_.gap_));
    weights_.push_back(weight);
    if (rows_.size() == kBatchRows) flush();
  }

  void flush() {
    if (rows_.empty()) return;
    Batch batch{rows_.size(), owner_.shape_.decode(table_, groups_, rows_), int64_column(weights_)};
    batch.columns.insert(batch.columns.end(), {int64_column(starts_), int64_column(ends_)});
    owner_.emit(batch, task_);
    groups_.clear();
    rows_.clear();
    for (auto* numbers : {&starts_, &ends_, &weights_}) numbers->clear();
  }

 private:
  const SessionWindows& owner_;
  const RowTable& table_;
  const Task& task_;
  std::vector<std::byte*> groups_;
  std::vector<const std::byte*> rows_;
  std::vector<int64_t> starts_;
  std::vector<int64_t> ends_;
  std::vector<int64_t> weights_;
};

SessionWindows::SessionWindows(const Node& node, Expiry expiry, size_t partitions)
    : SortedOperator({node.inputs[0]->schema, session_order(node)}, std::move(expiry), partitions),
      gap_(time_op<TimeNode::Session>(node)->gap) {
  for (size_t i = 0; i < exchange_.partitions(); ++i) partitions_.emplace_back(shape_);
}

void SessionWindows::run(size_t /*round*/, size_t partition, const Task& task) {
  SortedGroups& groups = partitions_[partition];
  const size_t rows_changed = exchange_.waiting_rows(partition);
  Output output(*this, groups.table(), task);
  const auto visit = [&](SortedGroups::Group& group, std::span<RowChange> changes) {
    emit_change(groups.apply(group, changes), output);
  };
  groups.update(exchange_.take(partition), task.step, visit, [&] { output.flush(); });
  expiry_.after(partition, rows_changed, [&] { return sweep(groups); });
}

Tick SessionWindows::time_at(const OrderedRows& rows, int64_t position) const {
  return shape_.layout().tick(0, rows.row_at(position));
}

int64_t SessionWindows::count_before(const OrderedRows& rows, Tick time) const {
  return rows.count_while(
      [&](const std::byte* row) { return shape_.layout().tick(0, row) < time; });
}

SessionWindows::Session SessionWindows::session_at(const OrderedRows& rows,
                                                   int64_t position) const {
  Session session{time_at(rows, position), time_at(rows, position)};
  for (Session seen{kFirstTick, kFirstTick}; seen != session;) {
    const Session known = std::exchange(seen, session);
    if (known.first != seen.first)
      session.first = time_at(rows, count_before(rows, seen.first - gap_ + 1));
    if (known.last != seen.last)
      session.last = time_at(rows, count_before(rows, seen.last + gap_) - 1);
  }
  return session;
}

std::vector<SessionWindows::Session> SessionWindows::sessions_near(
    const OrderedRows& rows, std::span<const RowEdit> edits) const {
  std::vector<Session> sessions;
  // The first row that is in none of `sessions`, and is not too early for the edits so far.
  int64_t next = 0;
  for (const RowEdit& edit : edits) {
    const Tick time = shape_.layout().tick(0, edit.row);
    if (next == rows.size()) break;
    if (!sessions.empty() && time <= sessions.back().last) continue;
    next = std::max(next, count_before(rows, time - gap_ + 1));
    while (next < rows.size() && time_at(rows, next) < time + gap_) {
      sessions.push_back(session_at(rows, next));
      next = count_before(rows, sessions.back().last + 1);
    }
  }
  return sessions;
}

void SessionWindows::emit_change(const GroupChange& change, Output& output) const {
  const std::vector<Session> before = sessions_near(change.before, change.edits);
  const std::vector<Session> after = sessions_near(change.after, change.edits);
  const auto emit_moved = [&](const OrderedRows& rows, const std::vector<Session>& sessions,
                              const std::vector<Session>& others, int64_t sign) {
    for (const Session& session : sessions) {
      if (std::ranges::binary_search(others, session)) continue;
      RowCursor(rows).for_each(
          {count_before(rows, session.first), count_before(rows, session.last + 1)},
          [&](const std::byte* row, int64_t copies) {
            output.add(change.group, row, session, sign * copies);
          });
    }
  };
  emit_moved(change.before, before, after, -1);
  emit_moved(change.after, after, before, 1);
  for (const RowEdit& edit : change.edits) {
    const Tick time = shape_.layout().tick(0, edit.row);
    const auto session = std::ranges::lower_bound(after, time, {}, &Session::last);
    if (session != after.end() && session->first <= time &&
        std::ranges::binary_search(before, *session)) {
      output.add(change.group, edit.row, *session, edit.copies);
    }
  }
}

size_t SessionWindows::sweep(SortedGroups& groups) const {
  const Tick bound = expiry_.bound();
  size_t kept = 0;
  const auto drop_closed = [&](SortedGroups::Group& group, const OrderedRows& rows) {
    // The session of the first row that a later one can reach is open, and so are all after it.
    int64_t open = count_before(rows, bound - gap_ + 1);
    if (open < rows.size()) open = count_before(rows, session_at(rows, open).first);
    if (open != 0) groups.drop(group, std::array{PositionRange{0, open}});
    kept += rows.size() - open;
  };
  const size_t kept_groups = groups.sweep(drop_closed, [] {});
  return std::max(kept, kept_groups);
}

void SessionWindows::save(StateWriter write) const {
  for (const SortedGroups& groups : partitions_) groups.save(write);
}

void SessionWindows::restore(size_t /*part*/, size_t partition, const Batch& rows) {
  partitions_[partition].restore(rows);
}

}  // namespace frun
