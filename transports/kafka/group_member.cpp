#include "transports/kafka/group_member.hpp"

#include <fmt/core.h>

#include "transports/kafka/partition_watcher.hpp"

namespace frun {
namespace {

/// Unless the user gives another. It also bounds how long a stop waits for brokers that are away.
constexpr const char* kSessionTimeoutMs = "10000";

KafkaSettings as_member(KafkaSettings settings) {
  settings.properties.insert(settings.properties.begin(),
                             {"session.timeout.ms", kSessionTimeoutMs});
  settings.properties.emplace_back("enabled_events", std::to_string(RD_KAFKA_EVENT_REBALANCE));
  return watching_for_partitions(std::move(settings));
}

GroupMember::Rebalance rebalance_of(rd_kafka_event_t& event) {
  if (rd_kafka_event_error(&event) != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) return {};
  std::set<int32_t> partitions;
  for (const auto& assigned : kafka_partitions(*rd_kafka_event_topic_partition_list(&event))) {
    partitions.insert(assigned.partition);
  }
  return {std::move(partitions)};
}

}  // namespace

bool is_incremental_rebalancing(std::string_view name, std::string_view value) {
  return (name == "partition.assignment.strategy" && value.find("cooperative") != value.npos) ||
         (name == "group.protocol" && value != "classic");
}

GroupMember::GroupMember(const KafkaSettings& settings, const Warn& warn, const Wakeup& news)
    : warn_(warn),
      offsets_(as_member(settings), warn),
      events_(rd_kafka_queue_get_consumer(offsets_.client().handle())) {
  KafkaClient& client = offsets_.client();
  const rd_kafka_conf_t* conf = rd_kafka_conf(client.handle());
  session_timeout_ = kafka_duration(conf, "session.timeout.ms");
  poll_interval_ = kafka_duration(conf, "max.poll.interval.ms") / 3;
  signal_on_arrival(events_, &news);
  const KafkaPartitionList topics = kafka_offset_list(settings.topic, {{RD_KAFKA_PARTITION_UA, 0}});
  const rd_kafka_resp_err_t code = rd_kafka_subscribe(client.handle(), topics.get());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw RunError(client.describe(rd_kafka_err2str(code)));
}

GroupMember::~GroupMember() {
  signal_on_arrival(events_, nullptr);
  rd_kafka_consumer_close(offsets_.client().handle());
}

std::optional<GroupMember::Rebalance> GroupMember::poll() {
  KafkaClient& client = offsets_.client();
  client.serve_events();
  while (const KafkaEvent event{rd_kafka_queue_poll(events_.get(), 0)}) {
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE) return rebalance_of(*event);
    if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_ERROR) continue;
    const rd_kafka_resp_err_t code = rd_kafka_event_error(event.get());
    if (code == RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED) {
      warn_("the pipeline took no messages for max.poll.interval.ms; joining the group again");
      continue;
    }
    client.note_failure(code, fmt::format("group \"{}\": {}", client.settings().group,
                                          rd_kafka_event_error_string(event.get())));
  }
  return std::nullopt;
}

void GroupMember::confirm(const Rebalance& rebalance) {
  // librdkafka is told to fetch nothing, and null says that the last partitions have been given up.
  const KafkaPartitionList none(rd_kafka_topic_partition_list_new(0));
  rd_kafka_assign(offsets_.client().handle(), rebalance.partitions ? none.get() : nullptr);
}

}  // namespace frun
