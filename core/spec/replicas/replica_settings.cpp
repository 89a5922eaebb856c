#include "core/spec/replicas/replica_settings.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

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

std::string default_repartition_topic(const Pipeline& pipeline) {
  constexpr size_t kMaxNameBytes = 200;
  std::string name = pipeline.name.substr(0, kMaxNameBytes);
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  return fmt::format("feldera-run-{}-{}", name, pipeline.settings.replica.count);
}

ConfigNode repartition_config(const Pipeline& pipeline, const ConfigNode* given,
                              const ConfigNode& kafka_config) {
  ConfigNode config = given != nullptr ? *given : ConfigNode{.kind = ConfigNode::Kind::Map};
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
  add_unless_given(
      config, fmt::format(R"({{"topic": "{}", "partition_count": {}}})",
                          default_repartition_topic(pipeline), pipeline.settings.replica.count));
  return config;
}

/// Paths are left out, since they may differ between machines.
std::string describe_connectors(const Pipeline& pipeline) {
  std::set<std::string> lines;
  for (const InputConnector& input : pipeline.inputs) {
    const bool is_log = input.source->info(pipeline.settings.once).is_partitioned;
    lines.insert(fmt::format("{} {} {}", input.name, input.signature,
                             is_log ? input.source->identity() : ""));
  }
  for (const OutputConnector& output : pipeline.outputs) {
    const SinkInfo info = output.sink->info();
    if (!info.is_standard_output)
      lines.insert(fmt::format("{} {} {}", output.name, output.signature, info.topic));
  }
  return absl::StrJoin(lines, "\n");
}

template <class Product>
std::unique_ptr<Product> make_topic_end(const Catalog<Product>& catalog, std::string_view transport,
                                        const ConfigNode& config, const OptionContext& context) {
  const auto& entry = *catalog.find(transport);
  return entry.make(entry.options, config, "\"repartition\"", config.span, context);
}

}  // namespace

Replica choose_replica(const Flags& flags, const RuntimeSection& runtime) {
  if (!flags.replica && runtime.replica == nullptr) return {};
  const ConfigNode given =
      flags.replica ? ConfigNode{.kind = ConfigNode::Kind::Scalar, .text = *flags.replica}
                    : *runtime.replica;
  const size_t slash = given.text.find('/');
  Replica replica;
  const bool has_count = absl::SimpleAtoi(given.text.substr(slash + 1), &replica.count) &&
                         replica.count >= 1 && replica.count <= kMaxReplicas;
  const auto is_index = [&](const std::string& text) {
    return absl::SimpleAtoi(text, &replica.index) && replica.index < replica.count;
  };
  if (!has_count || (slash != std::string::npos && !is_index(given.text.substr(0, slash)))) {
    given.fail(
        fmt::format("a replica as I/N, with I from 0 to N - 1, and N up to {}", kMaxReplicas),
        "the first of three is 0/3");
  }
  if (slash != std::string::npos || replica.is_alone()) return replica;
  const char* index = std::getenv(kIndexVariable);
  if (index != nullptr && is_index(index)) return replica;
  throw DiagnosticError(given.span,
                        fmt::format("{} does not say which of the {} replicas this is",
                                    kIndexVariable, replica.count),
                        fmt::format("run it in an indexed Job, or write I/{}", replica.count));
}

std::optional<RepartitionTopic> make_repartition_topic(const Pipeline& pipeline,
                                                       const RuntimeSection& runtime,
                                                       const ConfigNode& kafka_config,
                                                       const ConnectorRegistry& registry,
                                                       const OptionContext& context) {
  const RunSettings& settings = pipeline.settings;
  if (runtime.repartition == nullptr && (settings.replica.is_alone() || kafka_config.is_null()))
    return std::nullopt;
  ConfigNode reading;
  if (!context.attempt(
          [&] { reading = repartition_config(pipeline, runtime.repartition, kafka_config); })) {
    return std::nullopt;
  }
  ConfigNode writing = reading;
  add_unless_given(reading, fmt::format(R"({{"partitions": [{}], "start_from": "latest"}})",
                                        settings.replica.index));
  // A live run waits for brokers that are away, however long.
  if (!settings.once) add_unless_given(writing, R"({"message.timeout.ms": 0})");

  RepartitionTopic topic{.inbox = make_topic_end(registry.inputs, "kafka_input", reading, context)};
  if (!topic.inbox) return std::nullopt;
  topic.outbox = {.name = "repartition",
                  .sink = make_topic_end(registry.outputs, "kafka_output", writing, context)};
  if (!topic.outbox.sink) return std::nullopt;
  topic.name = topic.outbox.sink->info().topic;
  topic.connectors = describe_connectors(pipeline);
  return topic;
}

}  // namespace frun
