#pragma once

#include <condition_variable>
#include <mutex>

#include "transports/kafka/group_member.hpp"
#include "transports/kafka/topic_reader.hpp"

namespace frun {

/// Reads the partitions that a consumer group gives it, from the group's offsets.
///
/// An offset passes three stages: it is read, all before it is delivered by every output, and it is
/// committed. So whoever gets a partition next may repeat messages, but misses none.
class GroupReader {
 public:
  /// `client` does the fetching, and must outlive it. `query.resumed` has what a journal holds.
  GroupReader(KafkaClient& client, RangeQuery query, TopicReader::Settings reading,
              const Warn& warn);
  GroupReader(const GroupReader&) = delete;
  GroupReader& operator=(const GroupReader&) = delete;
  /// Commits what has been delivered since `run` returned, and leaves the group.
  ~GroupReader();

  /// Returns on `stop`, or with `stops_at_ends`, once its partitions are delivered.
  void run(Feed& feed, Retry& retry, const std::stop_token& stop);

 private:
  using Clock = Retry::Clock;

  /// What one `run` works with.
  struct Reading {
    TopicReader& reader;
    Feed& feed;
    Retry& retry;
    const std::stop_token& stop;
  };

  void follow_rebalances(const Reading& reading);
  /// Throws a TransientError.
  void start_reading(const Reading& reading);
  /// Fixes where all members begin, so that a later one does not take another "latest".
  KafkaOffsets commit_starts(const std::stop_token& stop);

  /// Has `delivered_` catch up with what has been read.
  void track_delivery(const Reading& reading);
  /// Waits for that, for the stop, or for `at_most`.
  void await_delivery(const Reading& reading, std::optional<std::chrono::seconds> at_most);
  /// Of our partitions, the delivered offsets that the group does not have yet.
  KafkaOffsets uncommitted();
  /// A failure is only a warning.
  void commit();
  std::chrono::milliseconds time_to_wake(const TopicReader& reader);
  void leave();

  KafkaClient& client_;
  RangeQuery query_;
  TopicReader::Settings settings_;
  Retry commit_retry_;
  /// Signalled for messages, rebalances and deliveries.
  Wakeup arrived_;
  /// Nothing once it has left.
  std::optional<GroupMember> member_;
  /// Nothing during a rebalance.
  std::optional<std::set<int32_t>> assigned_;
  /// Those are being read, and `committed_` is up to date for them.
  bool has_started_ = false;
  Clock::time_point next_tracking_;
  Clock::time_point next_commit_;
  /// What the last `track_delivery` was for.
  KafkaOffsets tracked_;
  std::mutex mutex_;
  std::condition_variable_any has_delivered_;
  /// Set by other threads, under the mutex.
  KafkaOffsets delivered_;
  KafkaOffsets committed_;
};

}  // namespace frun
