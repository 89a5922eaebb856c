#include "transports/kafka/kafka_output.hpp"

#include <fmt/core.h>

#include "core/connector/fields.hpp"
#include "core/connector/registry.hpp"
#include "core/data/error.hpp"
#include "transports/kafka/step_transactions.hpp"

namespace frun {
namespace {

/// What a Kafka output keeps with a snapshot.
struct KafkaMark {
  /// Keys are spread over the partitions that there were at first, so that they stay where they
  /// are.
  int32_t partitions = 0;
  bool has_committed = false;

  static auto fields(auto& self) { return std::tie(self.partitions, self.has_committed); }
};

class KafkaOutput final : public Sink {
 public:
  explicit KafkaOutput(KafkaOutputOptions options) : options_(std::move(options)) {}

  SinkInfo info() const override {
    return {.takes_messages = true,
            .topic = options_.topic,
            .placement = fmt::format(R"(key_column "{}", partition_column "{}")",
                                     options_.key_column, options_.partition_column)};
  }

  std::unique_ptr<OutputFormat> wrap_format(std::unique_ptr<OutputFormat> format) const override {
    return with_message_columns(std::move(format), options_);
  }

  void attach(const SinkContext& context) override { context_ = context; }

  void open() override {
    if (options_.is_sized_as_source) {
      options_.partition_count = await_count(context_.source_partitions);
      if (options_.partition_count == 0) {
        throw RunError("`partition_count: source` needs an input that reads Kafka");
      }
    }
    // Until a stop, message.timeout.ms is what ends the retries of a delivery.
    producer_.emplace(options_, context_.warn, retry_.emplace(std::nullopt, context_));
    KafkaClient& client = producer_->client();
    partitions_ =
        await_count([&] { return client.answered(client.partition_count(context_.stop)); });
    if (context_.recovery) begin_transactions();
  }

  void write(const OutputChunk& chunk) override {
    if (is_in_doubt_ && !chunk.message_ends.empty()) settle_doubt();
    if (transactions_) return transactions_->write(chunk);
    producer_->send(chunk, partitions_);
  }

  void flush() override {
    if (transactions_) return transactions_->commit();
    producer_->flush();
    retry_->progressed();
  }

  std::optional<uint64_t> committed_step() const override {
    return transactions_ ? transactions_->committed_step() : std::nullopt;
  }
  void end_step(uint64_t step) override { transactions_->end_step(step); }
  void end_replay() override {
    is_in_doubt_ = false;
    transactions_->ensure_step_number();
  }
  std::string checkpoint() override {
    return pack_fields(KafkaMark{partitions_, committed_step().has_value()});
  }

  void close() override {
    transactions_.reset();
    producer_.reset();
  }

 private:
  int32_t await_count(const std::function<int32_t()>& ask) const {
    // Brokers that an earlier run has reached are no typo, and may come back at any time.
    const bool has_run = context_.recovery && context_.recovery->mark;
    Retry retry(retry_patience(context_.once || !has_run, options_.initialization_timeout_secs),
                context_);
    int32_t count = 0;
    retry.establish([&] { count = ask(); });
    return count;
  }

  void begin_transactions() {
    const std::optional<std::string>& stored = context_.recovery->mark;
    const KafkaMark mark = stored ? unpack_fields<KafkaMark>(*stored) : KafkaMark{partitions_};
    if (mark.partitions > partitions_) {
      throw RunError(producer_->client().describe(
          fmt::format("it had {} partitions and now has {}, so it was replaced\n"
                      "  hint: --fresh starts again from empty",
                      mark.partitions, partitions_)));
    }
    partitions_ = mark.partitions;
    producer_.reset();
    transactions_.emplace(options_, context_, partitions_);
    is_in_doubt_ = mark.has_committed && !committed_step();
  }

  /// Throws RunError, unless the user accepts repeats.
  void settle_doubt() {
    constexpr std::string_view kDoubt =
        "the last run did not deliver all its steps for certain, and the brokers have since "
        "forgotten which it committed (offsets.retention.minutes)";
    if (!options_.repeat_steps_in_doubt) {
      throw RunError(fmt::format(
          "{}\n  hint: `repeat_steps_in_doubt: true` sends those since the last snapshot again",
          kDoubt));
    }
    context_.warn(fmt::format("{}; those since the last snapshot are sent again", kDoubt));
    is_in_doubt_ = false;
  }

  KafkaOutputOptions options_;
  SinkContext context_;
  int32_t partitions_ = 0;
  /// The topic may or may not hold the steps that are being replayed.
  bool is_in_doubt_ = false;
  /// That of `producer_`.
  std::optional<Retry> retry_;
  /// After `open`, one of these is set.
  std::optional<KafkaProducer> producer_;
  std::optional<StepTransactions> transactions_;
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

void read_output_partition_count(KafkaOutputOptions& options, const ConfigNode& node) {
  options.is_sized_as_source = node.text == "source";
  if (options.is_sized_as_source) return;
  options.partition_count = static_cast<int32_t>(node.as_integer(1, kMostPartitions));
}

}  // namespace

void register_kafka_output(ConnectorRegistry& registry) {
  using Options = KafkaOutputOptions;
  registry.add_output<KafkaOutput>(
      kafka_spec<Options>(RD_KAFKA_PRODUCER, "kafka_output", "Writes a Kafka topic.")
          .custom("partition_count", "integer or `source`",
                  "Create a missing topic, with this many partitions, or as many as the input's "
                  "topic has.",
                  read_output_partition_count)
          .custom("headers", "list of `{key, value}`",
                  "Headers for every message. A value is text, a list of bytes, or null.",
                  read_kafka_headers)
          .secret()
          .optional("key_column", &Options::key_column,
                    "The column that is each message's key: bytes as they are, and else its text.")
          .optional("headers_column", &Options::headers_column,
                    "A column of further headers: a MAP, or an ARRAY of ROWs of name and value.")
          .optional("timestamp_column", &Options::timestamp_column,
                    "The column that is each message's timestamp.")
          .optional("partition_column", &Options::partition_column,
                    "The column that is each message's partition, modulo their number.")
          .optional("initialization_timeout_secs", &Options::initialization_timeout_secs,
                    "Fail if no broker has answered this long after the start.",
                    between(0, kLongestTimeoutSecs))
          .optional("repeat_steps_in_doubt", &Options::repeat_steps_in_doubt,
                    "If the brokers have forgotten which steps a crashed run committed, warn and "
                    "send them again.")
          .example("Write compressed messages",
                   R"({"bootstrap.servers": "127.0.0.1:19092", "topic": "preferred_vendor", )"
                   R"("compression.type": "zstd"})"));
}

}  // namespace frun
