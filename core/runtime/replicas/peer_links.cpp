#include "core/runtime/replicas/peer_links.hpp"

#include <fmt/core.h>

#include "core/connector/fields.hpp"
#include "core/connector/position.hpp"

namespace frun {
namespace {

/// Starts each message, with the version of all that follows.
constexpr std::string_view kPeerMagic = "feldera-run 1\n";

enum class PeerSays : uint8_t { Greeting, Piece, OtherPipeline, OtherState, OldCopy, Farewell };

std::string describe_parting(PeerSays says, uint32_t replica) {
  if (says == PeerSays::Farewell) {
    return fmt::format("replica {} has stopped before the end, and keeps no state", replica);
  }
  if (says == PeerSays::OtherPipeline) {
    return fmt::format(
        "replica {} runs another plan, or has other connectors\n"
        "  hint: give all replicas the same spec, files and release; give another pipeline its own "
        "`name`",
        replica);
  }
  return fmt::format(
      "replica {} has worked with {} state of this replica{}\n"
      "  hint: put that state back, or stop all replicas and then start each with --fresh",
      replica, says == PeerSays::OldCopy ? "later" : "other",
      says == PeerSays::OldCopy ? ", so this is an old copy" : "");
}

}  // namespace

struct PeerLinks::Header {
  PeerSays says = PeerSays::Greeting;
  /// 0 for whoever listens.
  uint64_t receiver_id = 0;
  /// Of a piece's shipment; or in a greeting, the fingerprint.
  uint64_t hash = 0;
  uint64_t shipment = 0;
  uint32_t piece = 0;
  uint32_t pieces = 0;
  /// How many shipments the sender has had from the receiver.
  uint64_t received = 0;
  /// Of the shipment, and of the one before it; or of the process that is refused.
  uint64_t incarnation = 0;
  uint64_t follows = 0;
  uint32_t sender = 0;
  uint64_t sender_id = 0;

  static auto fields(auto& self) {
    return std::tie(self.says, self.receiver_id, self.hash, self.shipment, self.piece, self.pieces,
                    self.received, self.incarnation, self.follows, self.sender, self.sender_id);
  }
};

PeerLinks::PeerLinks(Replica replica, uint64_t id, uint64_t fingerprint, bool keeps_state)
    : replica_(replica), id_(id), fingerprint_(fingerprint), keeps_state_(keeps_state) {
  for (uint32_t index = 0; index < replica.count; ++index) {
    if (index != replica.index) peers_.try_emplace(index);
  }
}

void PeerLinks::greet() {
  if (std::exchange(has_greeted_, true)) return;
  for (const auto& [index, peer] : peers_) post(index, {.hash = fingerprint_});
}

void PeerLinks::say_farewell() {
  for (const auto& [index, peer] : peers_) {
    if (has_greeted_) post(index, {PeerSays::Farewell, peer.id});
  }
}

std::vector<uint32_t> PeerLinks::strangers() const {
  std::vector<uint32_t> indexes;
  for (const auto& [index, peer] : peers_) {
    if (peer.id == 0) indexes.push_back(index);
  }
  return indexes;
}

std::set<uint64_t> PeerLinks::last_incarnations() const {
  std::set<uint64_t> all;
  for (const auto& [index, peer] : peers_) all.insert({peer.sent_by, peer.received_from});
  return all;
}

std::optional<PeerLinks::Mail> PeerLinks::receive(std::string_view message,
                                                  MayHaveFinished may_have_finished) {
  if (!message.starts_with(kPeerMagic)) return std::nullopt;
  FieldReader in(message.substr(kPeerMagic.size()));
  const auto header = in.next<Header>();
  if (header.receiver_id != 0 && header.receiver_id != id_) return std::nullopt;
  if (!peers_.contains(header.sender)) return std::nullopt;
  const bool is_bound = peers_[header.sender].id == header.sender_id;
  if (header.says == PeerSays::Greeting) {
    if (!is_bound) hear_greeting(header, may_have_finished(header.sender));
    return std::nullopt;
  }
  if (header.says == PeerSays::Piece) {
    return is_bound ? take_piece(header, in.next<std::string_view>()) : std::nullopt;
  }
  // Only the state that it works with may end it, or one that it might have come to work with.
  const bool is_refusal = header.says != PeerSays::Farewell && peers_[header.sender].id == 0;
  if (!is_bound && !is_refusal) return std::nullopt;
  if (header.says == PeerSays::OldCopy && header.incarnation != incarnation_) return std::nullopt;
  throw RunError(describe_parting(header.says, header.sender));
}

void PeerLinks::check_for_restarts(MayHaveFinished may_have_finished) const {
  for (const uint32_t replica : restarted_) {
    if (may_have_finished(replica)) continue;
    throw RunError(fmt::format(
        "replica {} was started again and keeps no state, so the rows that it held are lost\n"
        "  hint: start all replicas again; with --state-dir, each can be restarted by itself",
        replica));
  }
}

void PeerLinks::hear_greeting(const Header& greeting, bool may_have_finished) {
  Peer& peer = peers_[greeting.sender];
  const bool is_same_pipeline = greeting.hash == fingerprint_;
  if (peer.id != 0 && is_same_pipeline && !keeps_state_) {
    // It is not refused, since it can work with this one's successor.
    restarted_.insert(greeting.sender);
    return;
  }
  if (peer.id != 0 && may_have_finished) return;
  if (peer.id != 0 || !is_same_pipeline) {
    return post(greeting.sender, {is_same_pipeline ? PeerSays::OtherState : PeerSays::OtherPipeline,
                                  greeting.sender_id});
  }
  peer.id = greeting.sender_id;
  if (greeting.receiver_id == 0)
    post(greeting.sender, {.receiver_id = peer.id, .hash = fingerprint_});
}

std::optional<PeerLinks::Mail> PeerLinks::take_piece(const Header& header, std::string_view piece) {
  Peer& peer = peers_[header.sender];
  if (header.received > peer.sent)
    throw RunError(describe_parting(PeerSays::OldCopy, header.sender));
  // One that comes early follows a delivery that failed, so it will come again.
  if (header.shipment != peer.received + 1) return std::nullopt;
  if (header.follows != peer.received_from) {
    post(header.sender,
         {.says = PeerSays::OldCopy, .receiver_id = peer.id, .incarnation = header.incarnation});
    return std::nullopt;
  }
  std::map<uint32_t, std::string>& pieces = peer.pieces[header.hash];
  pieces.try_emplace(header.piece, piece);
  if (pieces.size() < header.pieces) return std::nullopt;

  Mail shipment{header.sender, std::move(pieces.extract(pieces.begin()).mapped())};
  shipment.bytes.reserve(header.pieces * shipment.bytes.size());
  for (const auto& [place, bytes] : pieces) shipment.bytes += bytes;
  peer.pieces.clear();
  ++peer.received;
  peer.received_from = header.incarnation;
  return shipment;
}

void PeerLinks::send(uint32_t replica, std::string_view shipment) {
  Peer& peer = peers_.at(replica);
  const size_t pieces = shipment.size() / kMessageBytes + 1;
  Header header{.says = PeerSays::Piece,
                .receiver_id = peer.id,
                .hash = Fingerprint::of(shipment).hash,
                .shipment = ++peer.sent,
                .pieces = static_cast<uint32_t>(pieces),
                .received = peer.received,
                .incarnation = incarnation_,
                .follows = std::exchange(peer.sent_by, incarnation_)};
  for (; header.piece < pieces; ++header.piece) {
    post(replica, header, shipment.substr(header.piece * kMessageBytes, kMessageBytes));
  }
}

void PeerLinks::post(uint32_t replica, Header header, std::string_view body) {
  header.sender = replica_.index;
  header.sender_id = id_;
  FieldWriter out(outbox_.emplace_back(Mail{replica, std::string(kPeerMagic)}).bytes);
  out.put(header);
  out.put(body);
}

}  // namespace frun
