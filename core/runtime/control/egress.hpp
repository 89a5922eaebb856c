#pragma once

#include <mutex>

#include "core/runtime/circuit.hpp"
#include "core/runtime/control/change_log.hpp"
#include "core/runtime/control/choices.hpp"

namespace frun {

/// The subscriptions of a run. Those to one relation in one format share a channel, which encodes
/// each change once. No call ever waits for a subscriber.
///
/// The step loop makes Deliveries. Each is carried out, in order, once what it shows is durable.
class Egress {
 public:
  using Delivery = std::function<void()>;

  /// A subscriber may have `limit` bytes waiting, and all together a few times that. The other
  /// arguments must outlive this.
  Egress(const Program& program, const Choices& choices, size_t limit);
  ~Egress();

  // Any thread.

  /// Throws a Refusal.
  std::unique_ptr<Subscription> subscribe(const Plan& plan, EgressRequest request);
  uint64_t subscribers() const;
  uint64_t subscribers_cut_off() const;

  // The step loop.

  /// Between steps: connects new subscribers to the circuit, and takes out what nobody reads.
  /// Null if there is nothing to deliver.
  Delivery admit(Circuit& circuit);
  /// After a step: its changes.
  Delivery collect(uint64_t step);
  /// After the last delivery. `error` is empty unless the run failed.
  void finish(const std::string& error);

 private:
  class Channel;
  class Subscriber;
  struct Member;
  using ChannelKey = std::pair<RelationId, FormatChoice>;
  using Snapshot = std::shared_ptr<const std::vector<SharedText>>;

  std::shared_ptr<Channel> make_channel(const Plan& plan, const ChannelKey& key) const;
  void connect_channels(Circuit& circuit);
  /// Throws RunError.
  Snapshot snapshot_of(Channel& channel, const Circuit& circuit);
  /// What a subscriber may have waiting now.
  size_t current_limit() const;

  const Program& program_;
  const Choices& choices_;
  size_t limit_;
  /// Of the snapshots that subscribers have yet to read.
  std::atomic<size_t> snapshot_bytes_ = 0;
  /// A subscriber has come or gone since `admit`.
  std::atomic<bool> has_news_ = false;
  /// Those that the circuit pushes to. Only the step loop uses it.
  std::vector<std::shared_ptr<Channel>> connected_;

  mutable std::mutex mutex_;
  std::map<ChannelKey, std::shared_ptr<Channel>> channels_;
  std::vector<std::shared_ptr<Member>> members_;
  std::vector<std::shared_ptr<Member>> newcomers_;
  uint64_t delivered_step_ = 0;
  uint64_t cut_off_ = 0;
  /// What follows a subscriber's last change, once the run is over.
  std::optional<Subscription::Event> end_;
};

}  // namespace frun
