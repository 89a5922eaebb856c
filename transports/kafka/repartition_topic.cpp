#include "transports/kafka/repartition_topic.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/connector/registry.hpp"

namespace frun {
namespace {

constexpr auto kBrokerKeys =
    std::to_array<std::string_view>({"bootstrap.servers", "metadata.broker.list"});
/// How the keys start that say how to reach them.
constexpr auto kAccessKeys =
    std::to_array<std::string_view>({"security.", "sasl.", "ssl.", "enable.ssl.", "enable.sasl.",
                                     "broker.", "api.version.", "client.id"});
/// The options of the Kafka connectors that apply. Any other key must be one of librdkafka's.
constexpr auto kRepartitionOptions =
    std::to_array<std::string_view>({"topic", "log_level", "debug"});

bool is_broker_key(const ConfigEntry& entry) {
  return std::ranges::count(kBrokerKeys, entry.key) != 0;
}

void add_unless_given(ConfigNode& config, const ConfigEntry& entry) {
  if (config.find(entry.key) == nullptr) config.entries.push_back(entry);
}

void add_unless_given(ConfigNode& config, std::string json) {
  for (const ConfigEntry& entry : parse_json_config(std::move(json)).entries)
    add_unless_given(config, entry);
}

std::string default_repartition_topic(const TopicRequest& request) {
  constexpr size_t kMaxNameBytes = 200;
  std::string name = request.pipeline_name.substr(0, kMaxNameBytes);
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  return fmt::format("feldera-run-{}-{}", name, request.replica.count);
}

ConfigNode repartition_config(const TopicRequest& request, const ConfigNode& kafka_config) {
  ConfigNode config =
      request.given != nullptr ? *request.given : ConfigNode{.kind = ConfigNode::Kind::Map};
  for (const ConfigEntry& entry : config.entries) {
    if (entry.key.find('.') != std::string::npos ||
        std::ranges::count(kRepartitionOptions, entry.key) != 0)
      continue;
    throw DiagnosticError(entry.key_span,
                          fmt::format(R"("repartition" has no key "{}")", entry.key),
                          R"(it takes "topic", "bootstrap.servers" and librdkafka's properties)");
  }
  // Credentials go only to the brokers that they were given for.
  const bool has_own_brokers = std::ranges::any_of(config.entries, is_broker_key);
  for (const ConfigEntry& entry : kafka_config.entries) {
    const auto starts_key = [&](std::string_view start) { return entry.key.starts_with(start); };
    if (!has_own_brokers &&
        (is_broker_key(entry) || std::ranges::any_of(kAccessKeys, starts_key))) {
      add_unless_given(config, entry);
    }
  }
  add_unless_given(config, fmt::format(R"({{"topic": "{}", "partition_count": {}}})",
                                       default_repartition_topic(request), request.replica.count));
  return config;
}

template <class Product>
std::unique_ptr<Product> make_topic_end(const Catalog<Product>& catalog, std::string_view transport,
                                        const ConfigNode& config, const OptionContext& context) {
  const auto& entry = *catalog.find(transport);
  return entry.make(entry.options, config, "\"repartition\"", config.span, context);
}

std::optional<TopicEnds> make_kafka_topic(const ConnectorRegistry& registry,
                                          const TopicRequest& request) {
  const auto first = std::ranges::find_if(request.transports, [](const Component& transport) {
    return transport.name.text.starts_with("kafka_");
  });
  const bool has_connector = first != request.transports.end();
  if (request.given == nullptr && !has_connector) return std::nullopt;
  const OptionContext& context = request.context;
  ConfigNode reading;
  if (!context.attempt([&] {
        reading = repartition_config(request, has_connector ? first->config : ConfigNode());
      })) {
    return std::nullopt;
  }
  ConfigNode writing = reading;
  add_unless_given(reading, fmt::format(R"({{"partitions": [{}], "start_from": "latest"}})",
                                        request.replica.index));
  // A live run waits for brokers that are away, however long.
  if (!request.once) add_unless_given(writing, R"({"message.timeout.ms": 0})");

  TopicEnds ends{make_topic_end(registry.inputs, "kafka_input", reading, context)};
  if (ends.inbox) ends.outbox = make_topic_end(registry.outputs, "kafka_output", writing, context);
  if (!ends.outbox) return std::nullopt;
  return ends;
}

}  // namespace

void register_repartition_topic(ConnectorRegistry& registry) {
  registry.make_topic = make_kafka_topic;
}

}  // namespace frun
