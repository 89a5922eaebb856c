#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <vector>

#include "transports/kafka/kafka_client.hpp"

namespace frun {

/// Where to begin reading a topic.
struct KafkaStart {
  enum class Kind : uint8_t { Earliest, Latest, Offsets, Timestamp };

  Kind kind = Kind::Earliest;
  /// One for each partition that is read.
  std::vector<int64_t> offsets;
  int64_t timestamp_ms = 0;
};

/// Reads `start_from`. Throws a DiagnosticError for a fault.
KafkaStart read_kafka_start(const ConfigNode& node);

struct PartitionRange {
  int32_t partition = 0;
  int64_t start = 0;
  /// The offset after the last message that can be read now.
  int64_t end = 0;
};

/// What to read of a topic.
struct RangeQuery {
  /// Empty for all.
  std::vector<int32_t> partitions;
  /// Which of those to keep.
  std::function<bool(int32_t)> is_ours = [](int32_t /*partition*/) { return true; };
  KafkaStart start;
  /// If reading has begun before, the next offsets, in place of `start`. A partition that it lacks
  /// is new, so is read from its beginning.
  std::optional<KafkaOffsets> resumed;
  /// If given, it hears of resumed offsets that have expired, and reading goes on after them.
  Warn on_expired;
  /// What to do about a resumed offset that is gone.
  std::string_view remedy = "--fresh starts again from empty";
};

/// Asks the cluster where each partition starts and ends. Throws a TransientError, or a RunError
/// if an offset is not there.
std::vector<PartitionRange> find_topic_range(KafkaClient& client, const RangeQuery& query,
                                             const std::stop_token& stop);

}  // namespace frun
