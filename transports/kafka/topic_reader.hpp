#pragma once

#include <chrono>
#include <limits>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/connector/descriptor.hpp"
#include "core/connector/source.hpp"
#include "transports/kafka/header_filter.hpp"
#include "transports/kafka/kafka_client.hpp"
#include "transports/kafka/message_metadata.hpp"
#include "transports/kafka/topic_range.hpp"

namespace frun {

/// Gives a feed the messages of some of a topic's partitions, each once, and in each partition's
/// order. librdkafka reconnects by itself, and a Retry only hears of that.
class TopicReader {
 public:
  struct Settings {
    KafkaIncludes includes;
    std::optional<HeaderFilter> filter;
    /// Each range is read only up to its end.
    bool stops_at_ends = false;
    /// It fails after waiting so long without a message.
    std::optional<std::chrono::seconds> patience;
  };

  /// Reads nothing yet. `arrived` is signalled when there is something for `read_waiting`. All
  /// references must outlive it.
  TopicReader(KafkaClient& client, Settings settings, const Wakeup& arrived, Feed& feed,
              const std::stop_token& stop);
  TopicReader(const TopicReader&) = delete;
  TopicReader& operator=(const TopicReader&) = delete;
  ~TopicReader();

  /// Also reads these. The feed hears that all that are not being read now have ended.
  void add(const std::vector<PartitionRange>& ranges);
  /// Stops reading all partitions.
  void drop_all();

  bool is_reading() const { return fetching_count_ > 0; }
  /// The next offset of each partition that was ever added.
  KafkaOffsets offsets() const;

  /// Takes some of the messages that are waiting; false if there are none.
  bool read_waiting(Retry& retry);
  /// After that was false: flushes, and waits for `arrived`, for the stop, or for `at_most`.
  void wait(std::optional<std::chrono::milliseconds> at_most = {});

 private:
  static constexpr int64_t kNoEnd = std::numeric_limits<int64_t>::max();

  /// The offsets of a partition that are still to be read.
  struct Unread {
    /// Negative for a partition that was never added.
    int64_t next = -1;
    int64_t end = 0;
    /// Where the partition was last known to end.
    int64_t high = 0;
    /// Where it ended at the start, until that is reached.
    int64_t first_end = kNoEnd;
    bool fetching = false;
    bool at_end = false;
  };

  struct Volume {
    size_t messages = 0;
    size_t bytes = 0;
  };

  void start_fetching(int32_t partition);
  /// Out of touch with the brokers, no partition is known to be at its end.
  void doubt_ends();
  void wake_sleeping_fetchers();
  void stop_fetching(int32_t partition);
  /// False if nothing was waiting.
  bool take_batch();
  /// First looks up where the partitions of `messages` end now.
  void report_lag(std::span<rd_kafka_message_t* const> messages);
  void take(const rd_kafka_message_t& message);
  void advance(int32_t partition, int64_t next);
  void note_error(const rd_kafka_message_t& message);

  KafkaClient& client_;
  Settings settings_;
  /// Signalled when either queue stops being empty.
  const Wakeup& arrived_;
  Feed& feed_;
  Waiter waiter_;
  EnvelopeReader envelopes_;
  KafkaQueue messages_;
  KafkaQueue events_;
  /// By partition number.
  std::vector<Unread> unread_;
  size_t fetching_count_ = 0;
  /// When the first `wait` since the last message began.
  std::optional<Retry::Clock::time_point> silent_since_;
  /// What fills `messages_`, if fetchers then sleep for long.
  std::optional<Volume> queue_capacity_;
  /// Since `messages_` was last empty.
  Volume taken_;
};

}  // namespace frun
