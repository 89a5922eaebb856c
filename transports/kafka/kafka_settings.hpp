#pragma once

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/connector/options.hpp"

namespace frun {

/// Owns one of librdkafka's objects.
template <class T, auto kDestroy>
using KafkaHandle = std::unique_ptr<T, std::integral_constant<decltype(kDestroy), kDestroy>>;
using KafkaConf = KafkaHandle<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using KafkaQueue = KafkaHandle<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using KafkaEvent = KafkaHandle<rd_kafka_event_t, rd_kafka_event_destroy>;
using KafkaErrorHandle = KafkaHandle<rd_kafka_error_t, rd_kafka_error_destroy>;
using KafkaPartitionList =
    KafkaHandle<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

/// How long a fetcher sleeps when its queue is full. Before librdkafka 2.2 there is no such
/// property, and it sleeps for a second.
inline constexpr const char* kFetchQueueBackoff = "fetch.queue.backoff.ms";

inline constexpr int32_t kMostPartitions = 100'000;

/// librdkafka's properties that name a file, and what it holds.
inline constexpr std::pair<const char*, const char*> kKafkaFileProperties[] = {
    {"ssl.ca.location", "The authorities to trust, in place of the system's."},
    {"ssl.certificate.location", "The client's certificate."},
    {"ssl.key.location", "Its key."},
    {"ssl.keystore.location", "Both, as PKCS#12."},
    {"ssl.crl.location", "Revoked certificates."},
    {"sasl.kerberos.keytab", "The keytab for Kerberos."},
};

/// The options that both Kafka connectors take.
struct KafkaSettings {
  std::string brokers;
  std::string topic;
  /// Its `group.id`, which is not among the `properties`.
  std::string group;
  /// If given, a missing topic is created with so many.
  std::optional<int32_t> partition_count;
  /// As in syslog.
  std::optional<int> log_level;
  /// librdkafka's own, each of which it has accepted.
  std::vector<std::pair<std::string, std::string>> properties;
  /// The values that no message may show.
  std::vector<std::string> secrets;

  /// Adds one of librdkafka's properties; false if it has no such. Throws a DiagnosticError for
  /// a bad value, and for one that could lose data.
  bool add_property(rd_kafka_type_t role, const ConfigEntry& entry);

  /// The same for one of kKafkaFileProperties, whose path starts at the spec's folder.
  void add_file_property(rd_kafka_type_t role, const char* name, ConfigNode path,
                         const OptionContext& context);

  /// Our safe settings, with the user's over them.
  KafkaConf make_conf(rd_kafka_type_t role) const;
};

/// The value of a property; empty if it has none.
std::string kafka_property(const rd_kafka_conf_t* conf, const char* name);
/// The same for one that is in milliseconds.
std::chrono::milliseconds kafka_duration(const rd_kafka_conf_t* conf, const char* name);

std::vector<std::string> kafka_property_names();

// These throw a DiagnosticError for a fault.
std::string read_kafka_brokers(const ConfigNode& node);
std::string read_kafka_topic(const ConfigNode& node);

/// Starts the declaration of a connector whose Options derive from KafkaSettings.
template <class Options>
ConnectorSpec<Options> kafka_spec(rd_kafka_type_t role, std::string name, std::string summary) {
  ConnectorSpec<Options> spec(std::move(name), std::move(summary));
  spec.custom("bootstrap.servers", "string", "Brokers, as `host:port`, with commas between them.",
              [](Options& options, const ConfigNode& node) {
                options.brokers = read_kafka_brokers(node);
              })
      .required()
      .alias("metadata.broker.list")
      .custom(
          "topic", "string", "The topic, which must exist unless `partition_count` is given.",
          [](Options& options, const ConfigNode& node) { options.topic = read_kafka_topic(node); })
      .required()
      .choice("log_level", &Options::log_level,
              "Show librdkafka's own log, down to this level. By default it is hidden.",
              {{"emerg", 0},
               {"alert", 1},
               {"critical", 2},
               {"error", 3},
               {"warning", 4},
               {"notice", 5},
               {"info", 6},
               {"debug", 7}})
      .unsupported({"region", "kafka_service", "fault_tolerance", "transactional.id"})
      // These load code, some of them as soon as they are checked.
      .unsupported({"plugin.library.paths", "ssl.engine.location"})
      .other_keys(
          "Any of librdkafka's properties, such as `security.protocol` or `compression.type`.",
          [role](Options& options, const ConfigEntry& entry) {
            return options.add_property(role, entry);
          },
          kafka_property_names);
  for (const auto& [property, description] : kKafkaFileProperties) {
    spec.custom(
        property, "path", description,
        [role, name = property](Options& options, const ConfigNode& node, const OptionContext& at) {
          options.add_file_property(role, name, node, at);
        });
  }
  return spec;
}

}  // namespace frun
