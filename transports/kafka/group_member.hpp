#pragma once

#include <chrono>
#include <optional>
#include <set>

#include "transports/kafka/group_offsets.hpp"

namespace frun {

/// Whether this property of librdkafka's asks for rebalances that move only some partitions, which
/// a GroupMember cannot follow.
bool is_incremental_rebalancing(std::string_view name, std::string_view value);

/// A place in the consumer group `settings.group`. It hears which partitions of the topic fall to
/// it, and fetches none. Used by one thread at a time.
class GroupMember {
 public:
  struct Rebalance {
    /// Nothing if all that it had are taken away, as happens before each further assignment.
    std::optional<std::set<int32_t>> partitions;
  };

  /// Starts to join. `news`, which must outlive it, is signalled when there is something to `poll`.
  GroupMember(const KafkaSettings& settings, const Warn& warn, const Wakeup& news);
  GroupMember(const GroupMember&) = delete;
  GroupMember& operator=(const GroupMember&) = delete;
  /// Leaves the group.
  ~GroupMember();

  GroupOffsets& offsets() { return offsets_; }
  /// How long the group waits for a member that has died.
  std::chrono::milliseconds session_timeout() const { return session_timeout_; }
  /// A member that does not `poll` this often may be put out.
  std::chrono::milliseconds poll_interval() const { return poll_interval_; }

  /// Throws a KafkaError if the group refuses it. The group waits until the result is `confirm`ed.
  std::optional<Rebalance> poll();
  void confirm(const Rebalance& rebalance);

 private:
  Warn warn_;
  GroupOffsets offsets_;
  KafkaQueue events_;
  std::chrono::milliseconds session_timeout_;
  std::chrono::milliseconds poll_interval_;
};

}  // namespace frun
