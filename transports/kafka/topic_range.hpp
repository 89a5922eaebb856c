#pragma once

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

/// Asks the cluster where `start` and the end lie in `partitions` (if empty, in all). Nothing on
/// a transient failure.
///
/// Unless `resumed` is empty, it has the next offsets in place of `start`, and a partition that it
/// lacks is new, so is read from its beginning. Throws RunError if one of those offsets is gone.
std::optional<std::vector<PartitionRange>> find_topic_range(
    KafkaClient& client, std::vector<int32_t> partitions, const KafkaStart& start,
    const std::map<int32_t, int64_t>& resumed, const std::stop_token& stop);

}  // namespace frun
