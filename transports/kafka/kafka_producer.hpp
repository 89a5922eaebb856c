#pragma once

#include <array>

#include "core/connector/sink.hpp"
#include "transports/kafka/kafka_client.hpp"
#include "transports/kafka/message_columns.hpp"

namespace frun {

struct KafkaHeader {
  std::string key;
  std::optional<std::string> value;
};

struct KafkaOutputOptions : KafkaSettings, MessageColumns {
  std::vector<KafkaHeader> headers;
  /// `partition_count: source`.
  bool is_sized_as_source = false;
  int32_t initialization_timeout_secs = 60;
  bool repeat_steps_in_doubt = false;
};

/// One of librdkafka's producers, which sends chunks as messages. Failures are KafkaErrors.
class KafkaProducer {
 public:
  /// `retry` hears of each transient failure, and ends a wait by throwing. It and `options` must
  /// outlive the producer.
  KafkaProducer(const KafkaOutputOptions& options, Warn warn, Retry& retry);

  KafkaClient& client() { return client_; }

  /// Spreads keys over the first `partitions`. Blocks while librdkafka's queue is full.
  void send(const OutputChunk& chunk, int32_t partitions);
  /// Returns once all that was sent has been delivered.
  void flush();
  void check_deliveries(std::chrono::milliseconds timeout = {});

 private:
  enum Field : uint8_t { Topic, Flags, Partition, Key, Payload, Timestamp, Headers };
  using HeaderList = KafkaHandle<rd_kafka_headers_t, rd_kafka_headers_destroy>;

  /// Null for a message that has none.
  HeaderList headers_of(const OutputChunk& chunk, size_t message);
  void check_progress();
  void produce(HeaderList headers);
  [[noreturn]] void refuse(rd_kafka_resp_err_t code);

  KafkaClient client_;
  Retry& retry_;
  /// During a wait: how many messages are not delivered, and since when.
  std::optional<int> undelivered_;
  Retry::Clock::time_point stalled_since_;
  const std::vector<KafkaHeader>& fixed_headers_;
  /// The arguments of rd_kafka_produceva, by Field.
  std::array<rd_kafka_vu_t, Headers + 1> fields_{};
  std::string header_name_;
  std::string header_value_;
};

}  // namespace frun
