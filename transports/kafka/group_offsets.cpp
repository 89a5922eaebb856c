#include "transports/kafka/group_offsets.hpp"

#include <fmt/core.h>

namespace frun {
namespace {

constexpr int kGroupRequestMs = 3000;
constexpr std::chrono::milliseconds kLagReportInterval{500};

KafkaSettings with_group_id(KafkaSettings settings) {
  settings.properties.emplace_back("group.id", settings.group);
  settings.properties.emplace_back("isolation.level", "read_committed");
  return settings;
}

/// librdkafka reports an error of the whole only if every partition has one.
rd_kafka_resp_err_t commit_error(rd_kafka_event_t& answer) {
  if (const auto* list = rd_kafka_event_topic_partition_list(&answer)) {
    for (const rd_kafka_topic_partition_t& part : kafka_partitions(*list)) {
      if (part.err != RD_KAFKA_RESP_ERR_NO_ERROR) return part.err;
    }
  }
  return rd_kafka_event_error(&answer);
}

}  // namespace

KafkaSettings outside_group(KafkaSettings settings, const std::string& group) {
  settings.group = group;
  // This bounds how long a commit waits for a coordinator, and with it the client's destruction.
  settings.properties.emplace_back("session.timeout.ms", std::to_string(kGroupRequestMs));
  return settings;
}

GroupOffsets::GroupOffsets(KafkaSettings settings, Warn warn)
    : settings_(with_group_id(std::move(settings))),
      client_(RD_KAFKA_CONSUMER, settings_, std::move(warn)) {}

KafkaOffsets GroupOffsets::committed(int32_t partitions) {
  const KafkaPartitionList list(rd_kafka_topic_partition_list_new(partitions));
  rd_kafka_topic_partition_list_add_range(list.get(), settings_.topic.c_str(), 0, partitions - 1);
  const rd_kafka_resp_err_t code =
      rd_kafka_committed(client_.handle(), list.get(), kGroupRequestMs);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) fail(code);
  KafkaOffsets offsets;
  for (const rd_kafka_topic_partition_t& answer : kafka_partitions(*list)) {
    if (answer.err != RD_KAFKA_RESP_ERR_NO_ERROR) fail(answer.err);
    if (answer.offset >= 0) offsets[answer.partition] = answer.offset;
  }
  return offsets;
}

void GroupOffsets::commit(const KafkaOffsets& offsets) {
  const KafkaPartitionList list = kafka_offset_list(settings_.topic, offsets);
  const KafkaQueue answers(rd_kafka_queue_new(client_.handle()));
  rd_kafka_resp_err_t code =
      rd_kafka_commit_queue(client_.handle(), list.get(), answers.get(), nullptr, nullptr);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    const KafkaEvent answer(rd_kafka_queue_poll(answers.get(), kGroupRequestMs));
    code = answer ? commit_error(*answer) : RD_KAFKA_RESP_ERR__TIMED_OUT;
  }
  rd_kafka_poll(client_.handle(), 0);  // Or its errors and its log would pile up.
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) fail(code);
}

void GroupOffsets::fail(rd_kafka_resp_err_t code) const {
  throw KafkaError(code, fmt::format("cannot reach the offsets of group \"{}\" at {}: {}",
                                     settings_.group, settings_.brokers, rd_kafka_err2str(code)));
}

LagReporter::LagReporter(const KafkaSettings& settings, Warn warn)
    : warn_(std::move(warn)),
      group_(outside_group(settings, settings.group), warn_),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void LagReporter::report(const KafkaOffsets& offsets) {
  const std::lock_guard lock(mutex_);
  const bool was_idle = unreported_.empty();
  unreported_ = offsets;
  if (was_idle) changed_.notify_one();
}

void LagReporter::run(const std::stop_token& stop) {
  Retry retry(std::nullopt, warn_);
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !unreported_.empty(); })) {
    const bool is_last = stop.stop_requested();
    KafkaOffsets offsets = std::exchange(unreported_, {});
    lock.unlock();
    try {
      group_.commit(offsets);
      offsets.clear();
    } catch (const KafkaError& error) {
      retry.failed(error.what());
    }
    lock.lock();
    if (is_last) return;
    if (unreported_.empty()) unreported_ = std::move(offsets);
    changed_.wait_for(lock, stop, kLagReportInterval, [] { return false; });
  }
}

}  // namespace frun
