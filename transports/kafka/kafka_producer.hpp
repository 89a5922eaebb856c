#pragma once

#include "core/connector/sink.hpp"
#include "transports/kafka/kafka_client.hpp"

namespace frun {

struct KafkaHeader {
  std::string key;
  std::optional<std::string> value;
};

struct KafkaOutputOptions : KafkaSettings {
  std::vector<KafkaHeader> headers;
  int32_t initialization_timeout_secs = 60;
};

/// One of librdkafka's producers, which sends chunks as messages. Failures are KafkaErrors.
class KafkaProducer {
 public:
  /// Hears of each transient failure, and may throw to end the wait.
  using OnTrouble = std::function<void(std::string_view cause)>;

  /// `options` must outlive it.
  KafkaProducer(const KafkaOutputOptions& options, Warn warn, OnTrouble on_trouble);

  KafkaClient& client() { return client_; }

  /// Spreads keys over the first `partitions`. Blocks while librdkafka's queue is full.
  void send(const OutputChunk& chunk, int32_t partitions);
  /// Returns once all that was sent has been delivered.
  void flush();
  void check_deliveries(std::chrono::milliseconds timeout = {});

 private:
  enum Field : uint8_t { Topic, Flags, Partition, Key, Payload, FirstHeader };

  void produce(size_t field_count);
  [[noreturn]] void refuse(rd_kafka_resp_err_t code);

  KafkaClient client_;
  OnTrouble on_trouble_;
  /// The arguments of rd_kafka_produceva, by Field. The last is the header "op".
  std::vector<rd_kafka_vu_t> fields_;
};

}  // namespace frun
