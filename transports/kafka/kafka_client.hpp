#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/connector/descriptor.hpp"
#include "core/connector/retry.hpp"
#include "core/data/error.hpp"
#include "transports/kafka/kafka_settings.hpp"

namespace frun {

/// A failure that librdkafka has a code for.
class KafkaError : public RunError {
 public:
  KafkaError(rd_kafka_resp_err_t code, const std::string& message)
      : RunError(message), code_(code) {}

  rd_kafka_resp_err_t code() const { return code_; }

 private:
  rd_kafka_resp_err_t code_;
};

/// A request that failed so may succeed later, as it is.
bool is_transient_kafka_error(rd_kafka_resp_err_t code, std::string_view reason);

/// By partition.
using KafkaOffsets = std::map<int32_t, int64_t>;

KafkaPartitionList kafka_offset_list(const std::string& topic, const KafkaOffsets& offsets);

inline std::span<const rd_kafka_topic_partition_t> kafka_partitions(
    const rd_kafka_topic_partition_list_t& list) {
  return {list.elems, static_cast<size_t>(list.cnt)};
}

/// Has `wakeup` signalled whenever `queue` stops being empty; null ends that.
void signal_on_arrival(const KafkaQueue& queue, const Wakeup* wakeup);

/// A producer's or a consumer's connection to one topic. Used by one thread at a time.
///
/// A question to the cluster gives no answer on a transient failure, which `trouble` then
/// describes. A permanent failure is a RunError.
class KafkaClient {
 public:
  /// `settings` must outlive it. `warn` gets librdkafka's log, if the user asked for that.
  KafkaClient(rd_kafka_type_t role, const KafkaSettings& settings, Warn warn);
  KafkaClient(const KafkaClient&) = delete;
  KafkaClient& operator=(const KafkaClient&) = delete;

  const KafkaSettings& settings() const { return settings_; }
  rd_kafka_t* handle() const { return handle_.get(); }
  rd_kafka_topic_t* topic() const { return topic_.get(); }

  /// Creates a missing topic first, if the settings ask for that.
  std::optional<int32_t> partition_count(const std::stop_token& stop);

  /// For each partition, the offset of its first message at or after `time` (in milliseconds, or
  /// RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END). Negative where there is none.
  std::optional<std::vector<int64_t>> offsets_at(const std::vector<int32_t>& partitions,
                                                 int64_t time);

  /// Deletes the messages before `offsets`, and returns the brokers' answer. Any thread may call
  /// it.
  rd_kafka_resp_err_t delete_before(const KafkaOffsets& offsets) const;

  /// Ends the sleep of the threads that fetch from the leaders of `partitions`.
  void wake_fetchers(const std::vector<int32_t>& partitions);

  /// Takes librdkafka's errors, log lines and delivery reports, waiting up to `timeout` for the
  /// first. Throws for a permanent error or an undelivered message.
  void serve_events(std::chrono::milliseconds timeout = {});

  /// Notes the failure of a request, and throws if it is permanent.
  void note_failure(rd_kafka_resp_err_t code, std::string_view reason);

  /// The last transient failure since this was last called, as a whole message.
  std::optional<std::string> take_trouble() { return std::exchange(trouble_, {}); }

  /// What a question to the cluster has given. Throws a TransientError if it gave nothing.
  template <class T>
  T answered(std::optional<T> answer) {
    if (!answer) throw TransientError(*take_trouble());
    return std::move(*answer);
  }

  /// A message that names the topic and the brokers, and shows no credentials.
  std::string describe(std::string_view cause) const;

 private:
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* opaque);
  static void on_log(const rd_kafka_t* handle, int level, const char* facility, const char* text);
  static void on_delivery(rd_kafka_t* handle, const rd_kafka_message_t* message, void* opaque);

  /// As the brokers answer for the topic, or nothing if they do not.
  struct TopicState {
    rd_kafka_resp_err_t error;
    int32_t partitions;
  };
  std::optional<TopicState> ask_for_topic(const std::stop_token& stop);
  /// Returns once the new topic answers, or has had time to.
  std::optional<TopicState> create_topic(const std::stop_token& stop);

  void record(rd_kafka_resp_err_t code, std::string_view reason);
  void fail_later(rd_kafka_resp_err_t code, std::string_view cause);
  void note_unanswered(rd_kafka_resp_err_t code);

  rd_kafka_type_t role_;
  const KafkaSettings& settings_;
  Warn warn_;
  bool shows_log_ = false;
  bool creates_topic_ = false;
  bool uses_scram_ = false;
  /// A request cannot be interrupted, so this starts short, and grows only for a slow cluster.
  std::chrono::milliseconds request_timeout_{250};
  std::optional<std::string> trouble_;
  /// What the connection last failed with, which says more than a request's time-out does.
  std::string connection_error_;
  /// Kept by callbacks, through which no exception may pass.
  std::optional<KafkaError> failure_;
  KafkaHandle<rd_kafka_t, rd_kafka_destroy> handle_;
  KafkaHandle<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
};

}  // namespace frun
