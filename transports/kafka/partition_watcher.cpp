#include "transports/kafka/partition_watcher.hpp"

#include <algorithm>

#include "transports/kafka/kafka_client.hpp"

namespace frun {
namespace {

constexpr std::chrono::milliseconds kLongestWatchInterval{5000};
constexpr const char* kMetadataRefresh = "topic.metadata.refresh.interval.ms";

std::chrono::milliseconds watch_interval(const KafkaSettings& settings) {
  const std::chrono::milliseconds refresh =
      kafka_duration(settings.make_conf(RD_KAFKA_CONSUMER).get(), kMetadataRefresh);
  return refresh.count() > 0 ? std::min(refresh, kLongestWatchInterval) : kLongestWatchInterval;
}

KafkaSettings without_topic_creation(KafkaSettings settings) {
  settings.partition_count.reset();
  settings.properties.emplace_back("allow.auto.create.topics", "false");
  return settings;
}

}  // namespace

KafkaSettings watching_for_partitions(KafkaSettings settings) {
  const std::string interval = std::to_string(watch_interval(settings).count());
  settings.properties.emplace_back(kMetadataRefresh, interval);
  return without_topic_creation(std::move(settings));
}

PartitionWatcher::PartitionWatcher(KafkaSettings settings, int32_t known, const Wakeup& answered)
    : settings_(without_topic_creation(std::move(settings))),
      answered_(answered),
      known_(known),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void PartitionWatcher::run(const std::stop_token& stop) {
  const std::chrono::milliseconds interval = watch_interval(settings_);
  const Waiter waiter(stop);
  std::optional<KafkaClient> client;
  while (waiter.sleep(interval) != Waiter::Woken::Stopped) {
    try {
      if (!client) client.emplace(RD_KAFKA_CONSUMER, settings_, [](std::string_view /*log*/) {});
      if (client->partition_count(stop).value_or(0) <= known_) continue;
      has_grown_ = true;
      answered_.signal();
    } catch (const RunError&) {
      client.reset();
    }
  }
}

}  // namespace frun
