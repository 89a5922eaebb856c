#include "transports/kafka/topic_range.hpp"

#include <fmt/core.h>

#include <limits>
#include <numeric>

#include "core/connector/input_gap.hpp"

namespace frun {
namespace {

void check_partitions(const KafkaClient& client, const std::vector<int32_t>& partitions,
                      int32_t count, const KafkaStart& start) {
  for (const int32_t partition : partitions) {
    if (partition < count) continue;
    throw RunError(client.describe(
        fmt::format("it has no partition {}; the last one is {}", partition, count - 1)));
  }
  if (start.kind == KafkaStart::Kind::Offsets && start.offsets.size() != partitions.size()) {
    throw RunError(client.describe(
        fmt::format("start_from needs one offset for each partition, which is {}, not {}",
                    partitions.size(), start.offsets.size())));
  }
}

int64_t start_time(const KafkaStart& start) {
  switch (start.kind) {
    case KafkaStart::Kind::Latest: return RD_KAFKA_OFFSET_END;
    case KafkaStart::Kind::Timestamp: return start.timestamp_ms;
    default: return RD_KAFKA_OFFSET_BEGINNING;
  }
}

/// Moves the start of a whole partition's `range` to `offset`.
void start_at_offset(const KafkaClient& client, PartitionRange& range, int64_t offset) {
  if (offset < range.start || offset > range.end) {
    throw RunError(
        client.describe(fmt::format("partition {} has no offset {}; it starts at {} and ends at {}",
                                    range.partition, offset, range.start, range.end)));
  }
  range.start = offset;
}

/// The same, for the offset at which an earlier run ended.
void resume_at_offset(const KafkaClient& client, const RangeQuery& query, PartitionRange& range,
                      int64_t offset) {
  if (offset > range.end) {
    throw RunError(client.describe(
        fmt::format("partition {}: it was read up to offset {}, but now ends at {}, so the topic "
                    "was replaced or truncated\n  hint: {}",
                    range.partition, offset, range.end, query.remedy)));
  }
  if (offset >= range.start) {
    range.start = offset;
    return;
  }
  const std::string gap =
      fmt::format("partition {}: offsets {} to {} have expired before they were read",
                  range.partition, offset, range.start - 1);
  if (query.on_expired) return query.on_expired(gap + "; going on after them");
  throw InputGap(
      client.describe(gap),
      fmt::format("{}; resume_earliest_if_data_expires goes on without them", query.remedy));
}

}  // namespace

KafkaStart read_kafka_start(const ConfigNode& node) {
  using Kind = KafkaStart::Kind;
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  if (node.is_scalar()) {
    return {node.as_choice({"earliest", "latest"}) == 0 ? Kind::Earliest : Kind::Latest};
  }
  const ConfigEntry* timestamp = node.find("timestamp");
  const ConfigEntry* offsets = node.find("offsets");
  if (node.entries.size() != 1 || (timestamp == nullptr && offsets == nullptr)) {
    node.fail("earliest, latest, {offsets: [...]} or {timestamp: MILLISECONDS}");
  }
  if (timestamp != nullptr) {
    return {.kind = Kind::Timestamp, .timestamp_ms = timestamp->value.as_integer(0, kLargest)};
  }
  KafkaStart start{Kind::Offsets};
  for (const ConfigNode& offset : offsets->value.as_list()) {
    start.offsets.push_back(offset.as_integer(0, kLargest));
  }
  return start;
}

std::vector<PartitionRange> find_topic_range(KafkaClient& client, const RangeQuery& query,
                                             const std::stop_token& stop) {
  const KafkaStart start = query.resumed ? KafkaStart() : query.start;
  const KafkaOffsets resumed = query.resumed.value_or(KafkaOffsets());
  const int32_t count = client.answered(client.partition_count(stop));
  std::vector<int32_t> listed = query.partitions;
  if (listed.empty()) {
    listed.resize(static_cast<size_t>(count));
    std::iota(listed.begin(), listed.end(), 0);
  }
  check_partitions(client, listed, count, start);
  if (!resumed.empty()) check_partitions(client, {resumed.rbegin()->first}, count, start);

  std::vector<int32_t> partitions;
  std::vector<int64_t> offsets;
  for (size_t i = 0; i < listed.size(); ++i) {
    if (!query.is_ours(listed[i])) continue;
    partitions.push_back(listed[i]);
    if (!start.offsets.empty()) offsets.push_back(start.offsets[i]);
  }
  if (partitions.empty()) return {};

  // The ends come first: a partition with no message after the timestamp starts at its end, and
  // must not skip one that came between the two questions.
  const auto offsets_at = [&](int64_t time) {
    return client.answered(client.offsets_at(partitions, time));
  };
  const std::vector<int64_t> ends = offsets_at(RD_KAFKA_OFFSET_END);
  const int64_t time = start_time(start);
  const std::vector<int64_t> starts = time == RD_KAFKA_OFFSET_END ? ends : offsets_at(time);

  std::vector<PartitionRange> ranges;
  for (size_t i = 0; i < partitions.size(); ++i) {
    ranges.push_back({partitions[i], starts[i] < 0 ? ends[i] : starts[i], ends[i]});
    if (!offsets.empty()) start_at_offset(client, ranges.back(), offsets[i]);
    const auto next = resumed.find(partitions[i]);
    if (next != resumed.end()) resume_at_offset(client, query, ranges.back(), next->second);
  }
  return ranges;
}

}  // namespace frun
