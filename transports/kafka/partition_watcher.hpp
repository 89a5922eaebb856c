#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "core/connector/descriptor.hpp"
#include "transports/kafka/kafka_settings.hpp"

namespace frun {

/// For a client that is to ask as often as a PartitionWatcher does, and never to create the topic.
KafkaSettings watching_for_partitions(KafkaSettings settings);

/// Asks the brokers now and then how many partitions a topic has, since they never say unasked.
///
/// It has a thread and a connection of its own: on a consumer's, the question would wait behind a
/// fetch. Failures are left for that consumer to report.
class PartitionWatcher {
 public:
  /// Signals `answered`, which must outlive it, whenever the count is over `known`.
  PartitionWatcher(KafkaSettings settings, int32_t known, const Wakeup& answered);

  /// Whether the topic has outgrown the `known` count since this was last called.
  bool take_growth() { return has_grown_.load() && has_grown_.exchange(false); }
  void set_known(int32_t count) { known_ = count; }

 private:
  void run(const std::stop_token& stop);

  KafkaSettings settings_;
  const Wakeup& answered_;
  std::atomic<int32_t> known_;
  std::atomic<bool> has_grown_ = false;
  std::jthread thread_;
};

}  // namespace frun
