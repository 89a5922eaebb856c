#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "transports/kafka/kafka_client.hpp"

namespace frun {

/// The offsets that a consumer group has committed for one topic. It never joins the group.
class GroupOffsets {
 public:
  using Offsets = std::map<int32_t, int64_t>;

  GroupOffsets(const KafkaSettings& settings, const std::string& group, Warn warn);

  // Each waits for a few seconds at most, and throws a KafkaError.

  /// Waits for transactions that are committing one. Nothing if the partition has none.
  std::optional<int64_t> committed(int32_t partition);
  void commit(const Offsets& offsets);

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
  void report(const GroupOffsets::Offsets& offsets);

 private:
  void run(const std::stop_token& stop);

  Warn warn_;
  GroupOffsets group_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  GroupOffsets::Offsets unreported_;
  std::jthread thread_;
};

}  // namespace frun
