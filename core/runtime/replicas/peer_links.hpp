#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/connector/replica.hpp"

namespace frun {

/// Carries shipments of bytes between one replica and each other, exactly once and in order, over
/// messages that may be repeated, and among those of earlier runs.
///
/// Each replica has a random id, which lasts as long as its state. A new one listens from the end
/// of its inbox, and then greets all others. Whoever hears a greeting binds to that id for good,
/// and answers. All later messages name both ids, so those of other state are passed over.
///
/// A shipment has a number, and is cut into messages. After a crash, the shipments since the last
/// snapshot are sent again, perhaps as other bytes with the same meaning; the first that is whole
/// counts. All that it does follows from its calls, so a replay does the same.
class PeerLinks {
 public:
  /// Brokers take a megabyte by default.
  static constexpr size_t kMessageBytes = size_t{512} << 10;

  /// A message or a shipment, with the replica that it is for or from.
  struct Mail {
    uint32_t replica = 0;
    std::string bytes;
  };

  /// Whether a replica may have finished, so that another run may be starting in its place.
  using MayHaveFinished = absl::FunctionRef<bool(uint32_t replica)>;

  /// Replicas bind only if their `fingerprint`s are equal. `id` is not 0.
  PeerLinks(Replica replica, uint64_t id, uint64_t fingerprint, bool keeps_state);

  /// A random number for the process that first ran the step at hand. A shipment names that of the
  /// one before, which tells a replay from an old copy of the state that has gone its own way.
  void set_incarnation(uint64_t incarnation) { incarnation_ = incarnation; }
  /// Once the start of the inbox is fixed. Later calls do nothing.
  void greet();
  /// Tells the others not to wait, since this replica is ending with its state.
  void say_farewell();
  /// The replicas that it has not yet bound to.
  std::vector<uint32_t> strangers() const;
  /// Of the last shipment to and from each replica.
  std::set<uint64_t> last_incarnations() const;

  /// Returns the shipment that the message completes. Throws RunError if a replica will not work
  /// with this one, or has said farewell.
  std::optional<Mail> receive(std::string_view message, MayHaveFinished may_have_finished);
  /// Without state: throws RunError if a replica has been started again before it had finished.
  void check_for_restarts(MayHaveFinished may_have_finished) const;
  /// It must be bound to `replica`.
  void send(uint32_t replica, std::string_view shipment);
  std::vector<Mail> take_messages() { return std::exchange(outbox_, {}); }

  /// Its state, once the messages are taken.
  static auto fields(auto& self) { return std::tie(self.has_greeted_, self.peers_); }

 private:
  struct Header;
  struct Peer {
    /// 0 until it is bound.
    uint64_t id = 0;
    uint64_t sent = 0;
    uint64_t received = 0;
    /// Of the last shipment in each direction.
    uint64_t sent_by = 0;
    uint64_t received_from = 0;
    /// Of the next shipment: by the hash of its bytes, and by their place in it.
    std::map<uint64_t, std::map<uint32_t, std::string>> pieces;

    static auto fields(auto& self) {
      return std::tie(self.id, self.sent, self.received, self.sent_by, self.received_from,
                      self.pieces);
    }
  };

  void hear_greeting(const Header& greeting, bool may_have_finished);
  std::optional<Mail> take_piece(const Header& header, std::string_view piece);
  void post(uint32_t replica, Header header, std::string_view body = {});

  Replica replica_;
  uint64_t id_;
  uint64_t fingerprint_;
  bool keeps_state_;
  uint64_t incarnation_ = 0;
  bool has_greeted_ = false;
  /// The other replicas.
  std::map<uint32_t, Peer> peers_;
  /// Those in whose place another process has greeted.
  std::set<uint32_t> restarted_;
  std::vector<Mail> outbox_;
};

}  // namespace frun
