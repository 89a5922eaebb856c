#include "core/runtime/replicas/peer_links.hpp"

#include <doctest/doctest.h>

#include "core/connector/fields.hpp"

namespace frun {
namespace {

using Shipments = std::vector<std::string>;

/// The shipments that the messages complete.
Shipments hand_over(const std::vector<PeerLinks::Mail>& messages, PeerLinks& receiver,
                    bool may_have_finished = false) {
  Shipments shipments;
  for (const PeerLinks::Mail& message : messages) {
    auto shipment = receiver.receive(message.bytes, [&](uint32_t) { return may_have_finished; });
    if (shipment) shipments.push_back(std::move(shipment->bytes));
  }
  return shipments;
}

struct BoundPair {
  explicit BoundPair(bool keeps_state = true)
      : first({0, 2}, 10, 7, keeps_state), second({1, 2}, 11, 7, keeps_state) {
    first.greet();
    first.take_messages();  // The second does not listen yet.
    second.greet();
    hand_over(second.take_messages(), first);
    hand_over(first.take_messages(), second);
  }

  PeerLinks first;
  PeerLinks second;
};

TEST_CASE_FIXTURE(BoundPair, "replicas bind though one misses the other's greeting") {
  CHECK(first.strangers().empty());
  CHECK(second.strangers().empty());
}

TEST_CASE_FIXTURE(BoundPair, "a shipment that is sent again in other bytes counts once") {
  const std::string snapshot = pack_fields(first);
  const std::string before(2 * PeerLinks::kMessageBytes + 1, 'a');
  const std::string after(PeerLinks::kMessageBytes, 'b');
  first.send(1, "one");
  first.send(1, before);
  std::vector<PeerLinks::Mail> cut_off = first.take_messages();
  REQUIRE(cut_off.size() == 4);
  const PeerLinks::Mail straggler = cut_off.back();
  cut_off.pop_back();
  CHECK(hand_over(cut_off, second) == Shipments{"one"});

  FieldReader(snapshot).get(first);
  for (const std::string& shipment : Shipments{"uno", after, "three"}) first.send(1, shipment);
  std::vector<PeerLinks::Mail> again = first.take_messages();
  again.push_back(straggler);
  CHECK(hand_over(again, second) == Shipments{after, "three"});
}

TEST_CASE_FIXTURE(BoundPair, "a shipment waits for the one that was not delivered") {
  first.send(1, "one");
  const std::vector<PeerLinks::Mail> one = first.take_messages();
  first.send(1, "two");
  const std::vector<PeerLinks::Mail> two = first.take_messages();
  CHECK(hand_over(two, second).empty());
  CHECK(hand_over(one, second) == Shipments{"one"});
  CHECK(hand_over(two, second) == Shipments{"two"});
}

TEST_CASE_FIXTURE(BoundPair, "messages of other state, and of others, are passed over") {
  first.send(1, "one");
  PeerLinks fresh({1, 2}, 12, 7, true);
  CHECK(hand_over(first.take_messages(), fresh).empty());
  CHECK(hand_over({{1, "{}"}, {1, ""}}, second).empty());
}

TEST_CASE_FIXTURE(BoundPair,
                  "new state in a bound replica's place is refused, unless that has finished") {
  PeerLinks fresh({1, 2}, 12, 7, true);
  fresh.greet();
  const std::vector<PeerLinks::Mail> greeting = fresh.take_messages();
  hand_over(greeting, first, true);
  CHECK(first.take_messages().empty());
  hand_over(greeting, first);
  const std::vector<PeerLinks::Mail> refusal = first.take_messages();
  CHECK_NOTHROW(hand_over(refusal, second));
  CHECK_THROWS_AS(hand_over(refusal, fresh), RunError);
}

TEST_CASE("without state, a restart is fatal as soon as the replica is known to be needed") {
  BoundPair pair(false);
  const auto needed = [](uint32_t) { return false; };
  PeerLinks of_other_pipeline({1, 2}, 12, 8, false);
  of_other_pipeline.greet();
  hand_over(of_other_pipeline.take_messages(), pair.first);
  CHECK_THROWS_AS(hand_over(pair.first.take_messages(), of_other_pipeline), RunError);
  CHECK_NOTHROW(pair.first.check_for_restarts(needed));

  PeerLinks restarted({1, 2}, 13, 7, false);
  restarted.greet();
  hand_over(restarted.take_messages(), pair.first, true);
  CHECK(pair.first.take_messages().empty());
  CHECK_NOTHROW(pair.first.check_for_restarts([](uint32_t) { return true; }));
  CHECK_THROWS_AS(pair.first.check_for_restarts(needed), RunError);
}

TEST_CASE_FIXTURE(BoundPair, "an old copy of the state is found out") {
  const std::string old_copy = pack_fields(first);
  first.send(1, "one");
  hand_over(first.take_messages(), second);
  FieldReader(old_copy).get(first);
  second.send(0, "answer");
  CHECK_THROWS_AS(hand_over(second.take_messages(), first), RunError);
}

TEST_CASE_FIXTURE(BoundPair, "nothing is taken from an old copy that has caught up by itself") {
  const std::string old_copy = pack_fields(first);
  first.set_incarnation(1);
  first.send(1, "one");
  hand_over(first.take_messages(), second);
  FieldReader(old_copy).get(first);
  first.set_incarnation(2);
  first.send(1, "another one");
  first.send(1, "two");
  CHECK(hand_over(first.take_messages(), second).empty());
  const std::vector<PeerLinks::Mail> refusal = second.take_messages();
  CHECK_THROWS_AS(hand_over(refusal, first), RunError);
  first.set_incarnation(3);
  CHECK_NOTHROW(hand_over(refusal, first));
}

}  // namespace
}  // namespace frun
