#include "transports/kafka/group_reader.hpp"

#include <algorithm>

namespace frun {
namespace {

/// Each commit makes the outputs flush.
constexpr std::chrono::milliseconds kGroupCommitInterval{500};
/// How long a rebalance waits for the outputs. The next owner repeats what they deliver later.
constexpr std::chrono::seconds kHandOverPatience{5};

constexpr std::string_view kGroupRemedy =
    "stop all members, and reset the group's offsets or choose another group.id";

void advance_offsets(KafkaOffsets& offsets, const KafkaOffsets& others) {
  for (const auto& [partition, next] : others)
    offsets[partition] = std::max(offsets[partition], next);
}

bool means_rebalance(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS ||
         code == RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION ||
         code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID || code == RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST;
}

}  // namespace

GroupReader::GroupReader(KafkaClient& client, RangeQuery query, TopicReader::Settings reading,
                         const Warn& warn)
    : client_(client),
      query_(std::move(query)),
      settings_(std::move(reading)),
      commit_retry_(std::nullopt, warn),
      member_(std::in_place, client.settings(), warn, arrived_) {
  query_.remedy = kGroupRemedy;
  if (settings_.patience) {
    *settings_.patience += std::chrono::ceil<std::chrono::seconds>(member_->session_timeout());
  }
}

GroupReader::~GroupReader() { leave(); }

void GroupReader::run(Feed& feed, Retry& retry, const std::stop_token& stop) {
  TopicReader reader(client_, settings_, arrived_, feed, stop);
  const Reading reading{reader, feed, retry, stop};
  while (!stop.stop_requested()) {
    arrived_.clear();
    follow_rebalances(reading);
    if (settings_.stops_at_ends && has_started_ && !reader.is_reading()) {
      // At once, since the group would wait for a member that no longer listens.
      await_delivery(reading, std::nullopt);
      if (!stop.stop_requested()) leave();
      return;
    }
    const bool took_some = reader.read_waiting(retry);
    if (Clock::now() >= next_tracking_) track_delivery(reading);
    if (Clock::now() >= next_commit_) commit();
    if (!took_some) reader.wait(time_to_wake(reader));
  }
  track_delivery(reading);
}

void GroupReader::follow_rebalances(const Reading& reading) {
  while (const std::optional<GroupMember::Rebalance> rebalance = member_->poll()) {
    reading.reader.drop_all();
    if (has_started_) await_delivery(reading, kHandOverPatience);
    commit();
    has_started_ = false;
    assigned_ = rebalance->partitions;
    member_->confirm(*rebalance);
  }
  if (!assigned_ || has_started_) return;
  try {
    start_reading(reading);
    has_started_ = true;
    reading.retry.progressed();
  } catch (const TransientError& error) {
    reading.retry.failed(error.what());
    reading.retry.back_off(reading.stop);
    arrived_.signal();
  }
}

void GroupReader::start_reading(const Reading& reading) try {
  const int32_t count = client_.answered(client_.partition_count(reading.stop));
  if (!assigned_->empty() && *assigned_->rbegin() >= count) {
    throw TransientError(client_.describe("a broker has not heard of its new partitions yet"));
  }
  committed_ = member_->offsets().committed(count);
  if (committed_.empty() && !query_.resumed && query_.start.kind != KafkaStart::Kind::Earliest) {
    committed_ = commit_starts(reading.stop);
  }
  // What this process has read is on its way to the outputs, whatever the group knows.
  RangeQuery query = query_;
  if (!query.resumed) query.resumed.emplace();
  advance_offsets(*query.resumed, committed_);
  advance_offsets(*query.resumed, reading.reader.offsets());
  query.is_ours = [this](int32_t partition) { return assigned_->contains(partition); };
  reading.reader.add(find_topic_range(client_, query, reading.stop));
} catch (const KafkaError& error) {
  if (!means_rebalance(error.code()) && !is_transient_kafka_error(error.code(), error.what()))
    throw;
  throw TransientError(error.what());
}

KafkaOffsets GroupReader::commit_starts(const std::stop_token& stop) {
  KafkaOffsets starts;
  for (const PartitionRange& range : find_topic_range(client_, query_, stop)) {
    starts[range.partition] = range.start;
  }
  member_->offsets().commit(starts);
  return starts;
}

void GroupReader::track_delivery(const Reading& reading) {
  KafkaOffsets read = reading.reader.offsets();
  if (read == tracked_) return;
  tracked_ = read;
  next_tracking_ = Clock::now() + kGroupCommitInterval;
  reading.feed.when_delivered([this, read = std::move(read)] {
    const std::lock_guard lock(mutex_);
    advance_offsets(delivered_, read);
    has_delivered_.notify_one();
    arrived_.signal();
  });
}

void GroupReader::await_delivery(const Reading& reading,
                                 std::optional<std::chrono::seconds> at_most) {
  track_delivery(reading);
  const auto is_delivered = [this] { return delivered_ == tracked_; };
  std::unique_lock lock(mutex_);
  at_most ? has_delivered_.wait_for(lock, reading.stop, *at_most, is_delivered)
          : has_delivered_.wait(lock, reading.stop, is_delivered);
}

KafkaOffsets GroupReader::uncommitted() {
  KafkaOffsets offsets;
  const std::lock_guard lock(mutex_);
  for (const auto& [partition, next] : delivered_) {
    const auto known = committed_.find(partition);
    if (has_started_ && assigned_->contains(partition) &&
        (known == committed_.end() || known->second < next)) {
      offsets[partition] = next;
    }
  }
  return offsets;
}

void GroupReader::commit() {
  const KafkaOffsets offsets = uncommitted();
  if (offsets.empty()) return;
  try {
    member_->offsets().commit(offsets);
    advance_offsets(committed_, offsets);
  } catch (const KafkaError& error) {
    if (!means_rebalance(error.code())) commit_retry_.failed(error.what());
    next_commit_ = Clock::now() + kGroupCommitInterval;
  }
}

std::chrono::milliseconds GroupReader::time_to_wake(const TopicReader& reader) {
  const Clock::time_point now = Clock::now();
  Clock::time_point first = now + member_->poll_interval();
  if (reader.offsets() != tracked_) first = std::min(first, next_tracking_);
  if (!uncommitted().empty()) first = std::min(first, next_commit_);
  return std::chrono::ceil<std::chrono::milliseconds>(std::max(first, now) - now);
}

void GroupReader::leave() {
  if (!member_) return;
  commit();
  member_.reset();
}

}  // namespace frun
