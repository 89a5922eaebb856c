#pragma once

#include <span>
#include <string_view>

#include "core/connector/source.hpp"

// The events of the Nexmark benchmark, with the distributions of Feldera's generator.
//
// Events come in epochs: first an epoch's people, then its auctions, then its bids. Every field is
// a function of the seed and the event's number.

namespace frun {

enum class NexmarkTable : uint8_t { Person, Auction, Bid };

/// Named and preset as in Feldera's benchmark.
struct NexmarkModel {
  uint64_t seed = 0;
  /// Milliseconds.
  uint64_t event_interval = 10;
  uint64_t person_proportion = 1;
  uint64_t auction_proportion = 3;
  uint64_t bid_proportion = 46;
  uint64_t avg_person_byte_size = 200;
  uint64_t avg_auction_byte_size = 500;
  uint64_t avg_bid_byte_size = 100;
  uint64_t hot_auction_ratio = 2;
  uint64_t hot_bidders_ratio = 4;
  uint64_t hot_sellers_ratio = 4;
  uint64_t num_active_people = 1000;
  uint64_t num_in_flight_auctions = 100;
};

struct NexmarkColumn {
  std::string_view name;
  /// BigInt, Varchar or Timestamp.
  TypeId type;
  /// Records are numbered within their table.
  Column (*make)(const NexmarkModel& model, Ticket records);
};

std::span<const NexmarkColumn> nexmark_columns(NexmarkTable table);

/// How many of the first `events` events are records of `table`.
uint64_t nexmark_records(const NexmarkModel& model, NexmarkTable table, uint64_t events);

}  // namespace frun
