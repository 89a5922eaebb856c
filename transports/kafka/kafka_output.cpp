#include "transports/kafka/kafka_output.hpp"

#include <fmt/core.h>

#include "core/connector/registry.hpp"
#include "core/data/error.hpp"
#include "transports/kafka/kafka_client.hpp"

namespace frun {
namespace {

/// While deliveries are awaited, how often we look for trouble to report.
constexpr std::chrono::milliseconds kDeliveryCheckInterval{200};

struct KafkaHeader {
  std::string key;
  std::optional<std::string> value;
};

struct KafkaOutputOptions : KafkaSettings {
  std::vector<KafkaHeader> headers;
  int32_t initialization_timeout_secs = 60;
};

class KafkaOutput final : public Sink {
 public:
  explicit KafkaOutput(KafkaOutputOptions options) : options_(std::move(options)) {}

  SinkInfo info() const override { return {.takes_messages = true}; }

  void attach(const SinkContext& context) override { context_ = context; }

  void open() override {
    client_.emplace(RD_KAFKA_PRODUCER, options_, context_.warn);
    Retry retry(std::chrono::seconds(options_.initialization_timeout_secs), context_.warn);
    while (!(partition_count_ = client_->partition_count(context_.stop).value_or(0))) {
      const std::string cause = *client_->take_trouble();
      retry.failed(cause);
      if (!retry.back_off(context_.stop)) throw RunError(cause);
    }
    // message.timeout.ms is what ends the retries of a delivery.
    deliveries_.emplace(std::nullopt, context_.warn);
    prepare_fields();
  }

  void write(const OutputChunk& chunk) override {
    size_t start = 0;
    for (size_t i = 0; i < chunk.message_ends.size(); ++i) {
      const size_t end = chunk.message_ends[i];
      produce(std::string_view(chunk.bytes).substr(start, end - start),
              chunk.key_hashes.empty() ? RD_KAFKA_PARTITION_UA : partition_of(chunk.key_hashes[i]));
      start = end;
    }
    check_deliveries();
  }

  void flush() override {
    // Unlike polling, this sends at once what would otherwise linger.
    while (rd_kafka_flush(client_->handle(), static_cast<int>(kDeliveryCheckInterval.count())) !=
           RD_KAFKA_RESP_ERR_NO_ERROR) {
      check_deliveries();
    }
    client_->serve_events();
    client_->take_trouble();  // It is over.
  }

  void close() override { client_.reset(); }

 private:
  enum Field : uint8_t { Topic, Flags, Partition, Payload, FirstHeader };

  void prepare_fields() {
    fields_.resize(FirstHeader);
    fields_[Topic] = {RD_KAFKA_VTYPE_RKT, {.rkt = client_->topic()}};
    fields_[Flags] = {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}};
    for (const auto& [key, value] : options_.headers) {
      const char* bytes = value ? value->data() : nullptr;
      const auto size = static_cast<ssize_t>(value ? value->size() : 0);
      fields_.push_back({RD_KAFKA_VTYPE_HEADER, {.header = {key.c_str(), bytes, size}}});
    }
  }

  /// The count is the one at the start, so a key stays where it is if partitions are added.
  int32_t partition_of(uint64_t key_hash) const {
    return static_cast<int32_t>(key_hash % static_cast<uint64_t>(partition_count_));
  }

  void produce(std::string_view bytes, int32_t partition) {
    fields_[Partition] = {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}};
    fields_[Payload] = {RD_KAFKA_VTYPE_VALUE,
                        {.mem = {const_cast<char*>(bytes.data()), bytes.size()}}};
    for (;;) {
      const KafkaHandle<rd_kafka_error_t, rd_kafka_error_destroy> error(
          rd_kafka_produceva(client_->handle(), fields_.data(), fields_.size()));
      if (!error) return;
      const rd_kafka_resp_err_t code = rd_kafka_error_code(error.get());
      if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || rd_kafka_outq_len(client_->handle()) == 0) {
        refuse(bytes.size(), code);
      }
      check_deliveries(kDeliveryCheckInterval);
    }
  }

  /// Delivers the messages before the one that librdkafka did not take, and fails.
  [[noreturn]] void refuse(size_t size, rd_kafka_resp_err_t code) {
    flush();
    std::string_view reason = rd_kafka_err2str(code);
    if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) reason = "it is over message.max.bytes";
    if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) reason = "it is over queue.buffering.max.kbytes";
    throw RunError(
        client_->describe(fmt::format("a message of {} bytes was not sent: {}", size, reason)));
  }

  void check_deliveries(std::chrono::milliseconds timeout = {}) {
    client_->serve_events(timeout);
    if (const std::optional<std::string> trouble = client_->take_trouble()) {
      deliveries_->failed(*trouble);
    }
  }

  KafkaOutputOptions options_;
  SinkContext context_;
  std::optional<KafkaClient> client_;
  std::optional<Retry> deliveries_;
  int32_t partition_count_ = 0;
  /// The arguments of rd_kafka_produceva, by Field.
  std::vector<rd_kafka_vu_t> fields_;
};

std::optional<std::string> read_kafka_header_value(const ConfigNode& node) {
  if (node.is_null()) return std::nullopt;
  if (!node.is_list()) return node.as_string();
  std::string bytes;
  for (const ConfigNode& item : node.items) bytes += static_cast<char>(item.as_integer(0, 255));
  return bytes;
}

void read_kafka_headers(KafkaOutputOptions& options, const ConfigNode& node) {
  for (const ConfigNode& item : node.as_list()) {
    const ConfigEntry* key = item.find("key");
    const ConfigEntry* value = item.find("value");
    if (key == nullptr || item.entries.size() != (value == nullptr ? 1 : 2)) {
      item.fail("a header, as {key: NAME, value: TEXT}");
    }
    options.headers.push_back({key->value.as_string()});
    if (value != nullptr) options.headers.back().value = read_kafka_header_value(value->value);
  }
}

}  // namespace

void register_kafka_output(ConnectorRegistry& registry) {
  using Options = KafkaOutputOptions;
  registry.add_output<KafkaOutput>(
      kafka_spec<Options>(RD_KAFKA_PRODUCER, "kafka_output", "Writes a Kafka topic.")
          .custom("headers", "list of `{key, value}`",
                  "Headers for every message. A value is text, a list of bytes, or null.",
                  read_kafka_headers)
          .secret()
          .optional("initialization_timeout_secs", &Options::initialization_timeout_secs,
                    "Fail if no broker has answered this long after the start.",
                    between(0, kLongestTimeoutSecs))
          .example("Write compressed messages",
                   R"({"bootstrap.servers": "127.0.0.1:19092", "topic": "preferred_vendor", )"
                   R"("compression.type": "zstd"})"));
}

}  // namespace frun
