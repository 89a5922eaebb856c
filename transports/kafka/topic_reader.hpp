#pragma once

#include <chrono>
#include <limits>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/connector/descriptor.hpp"
#include "core/connector/source.hpp"
#include "transports/kafka/kafka_client.hpp"
#include "transports/kafka/message_metadata.hpp"
#include "transports/kafka/partition_watcher.hpp"
#include "transports/kafka/topic_range.hpp"

namespace frun {

/// Gives a feed the messages of a topic's partitions, each once, and in each partition's order.
class TopicReader {
 public:
  enum class Extent : uint8_t {
    ToEnds,             ///< Each range is read up to its end.
    ForEver,            ///< And beyond it.
    WithNewPartitions,  ///< And so are the partitions that the topic gains.
  };

  TopicReader(KafkaClient& client, const std::vector<PartitionRange>& ranges, Extent extent,
              const KafkaIncludes& includes, Feed& feed);
  TopicReader(const TopicReader&) = delete;
  TopicReader& operator=(const TopicReader&) = delete;
  ~TopicReader();

  /// librdkafka reconnects by itself, and `retry` only hears of it. Fails after waiting for
  /// `patience` without a message.
  void run(Retry& retry, std::optional<std::chrono::seconds> patience, const std::stop_token& stop);

 private:
  static constexpr int64_t kNoEnd = std::numeric_limits<int64_t>::max();

  /// The offsets of a partition that are still to be read.
  struct Unread {
    int64_t next = 0;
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
  void take_new_partitions(const std::stop_token& stop);
  /// Out of touch with the brokers, no partition is known to be at its end.
  void report_progress(bool in_touch);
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
  Feed& feed_;
  EnvelopeReader envelopes_;
  /// Signalled when either queue stops being empty.
  Wakeup arrived_;
  KafkaQueue messages_;
  KafkaQueue events_;
  /// By partition number.
  std::vector<Unread> unread_;
  size_t fetching_count_ = 0;
  bool in_touch_ = false;
  /// What fills `messages_`, if fetchers then sleep for long.
  std::optional<Volume> queue_capacity_;
  /// Since `messages_` was last empty.
  Volume taken_;
  /// Only WithNewPartitions.
  std::optional<PartitionWatcher> watcher_;
};

}  // namespace frun
