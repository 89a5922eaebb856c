#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "transports/kafka/kafka_client.hpp"

namespace frun {

/// The settings of a client that reads and commits the offsets of `group`, and never joins it.
KafkaSettings outside_group(KafkaSettings settings, const std::string& group);

/// The offsets that a consumer group has committed for one topic.
class GroupOffsets {
 public:
  /// They are those of `settings.group`.
  GroupOffsets(KafkaSettings settings, Warn warn);

  KafkaClient& client() { return client_; }

  // Each waits for a few seconds at most, and throws a KafkaError.

  /// Of those among the first `partitions` that have one. Waits for transactions that are
  /// committing one.
  KafkaOffsets committed(int32_t partitions);
  void commit(const KafkaOffsets& offsets);

 private:
  [[noreturn]] void fail(rd_kafka_resp_err_t code) const;

  KafkaSettings settings_;
  KafkaClient client_;
};

/// Commits the latest offsets that it is given, from a thread of its own, so that lag monitors can
/// see them. Nothing depends on that, so a failure is only a warning.
class LagReporter {
 public:
  LagReporter(const KafkaSettings& settings, Warn warn);

  /// Any thread may call it. The last are committed before the destructor returns.
  void report(const KafkaOffsets& offsets);

 private:
  void run(const std::stop_token& stop);

  Warn warn_;
  GroupOffsets group_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  KafkaOffsets unreported_;
  std::jthread thread_;
};

}  // namespace frun
