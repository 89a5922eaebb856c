#include "transports/kafka/group_offsets.hpp"

#include <fmt/core.h>

namespace frun {
namespace {

constexpr int kGroupRequestMs = 3000;
constexpr std::chrono::milliseconds kLagReportInterval{500};

KafkaSettings group_settings(KafkaSettings settings, const std::string& group) {
  settings.group = group;
  settings.properties.emplace_back("group.id", group);
  settings.properties.emplace_back("isolation.level", "read_committed");
  // This bounds how long a commit waits for a coordinator, and with it the client's destruction.
  settings.properties.emplace_back("session.timeout.ms", std::to_string(kGroupRequestMs));
  return settings;
}

}  // namespace

GroupOffsets::GroupOffsets(const KafkaSettings& settings, const std::string& group, Warn warn)
    : settings_(group_settings(settings, group)),
      client_(RD_KAFKA_CONSUMER, settings_, std::move(warn)) {}

std::optional<int64_t> GroupOffsets::committed(int32_t partition) {
  const KafkaPartitionList list =
      kafka_offset_list(settings_.topic, {{partition, RD_KAFKA_OFFSET_INVALID}});
  const rd_kafka_resp_err_t code =
      rd_kafka_committed(client_.handle(), list.get(), kGroupRequestMs);
  const rd_kafka_topic_partition_t& answer = list->elems[0];
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) fail(code);
  if (answer.err != RD_KAFKA_RESP_ERR_NO_ERROR) fail(answer.err);
  return answer.offset < 0 ? std::nullopt : std::optional(answer.offset);
}

void GroupOffsets::commit(const Offsets& offsets) {
  const KafkaPartitionList list = kafka_offset_list(settings_.topic, offsets);
  const KafkaQueue answers(rd_kafka_queue_new(client_.handle()));
  rd_kafka_resp_err_t code =
      rd_kafka_commit_queue(client_.handle(), list.get(), answers.get(), nullptr, nullptr);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    const KafkaHandle<rd_kafka_event_t, rd_kafka_event_destroy> answer(
        rd_kafka_queue_poll(answers.get(), kGroupRequestMs));
    code = answer ? rd_kafka_event_error(answer.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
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
      group_(settings, settings.group, warn_),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void LagReporter::report(const GroupOffsets::Offsets& offsets) {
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
    GroupOffsets::Offsets offsets = std::exchange(unreported_, {});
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
