#include "transports/nexmark/events.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/data/text.hpp"
#include "transports/alphanumeric.hpp"
#include "transports/random.hpp"

namespace frun {
namespace {

using namespace std::string_view_literals;

// Events and their places.

/// The events of each epoch that are records of one table.
struct EpochShare {
  uint64_t offset;
  uint64_t size;
};

uint64_t epoch_size(const NexmarkModel& model) {
  return model.person_proportion + model.auction_proportion + model.bid_proportion;
}

EpochShare epoch_share(const NexmarkModel& model, NexmarkTable table) {
  switch (table) {
    case NexmarkTable::Person: return {0, model.person_proportion};
    case NexmarkTable::Auction: return {model.person_proportion, model.auction_proportion};
    case NexmarkTable::Bid:
      return {model.person_proportion + model.auction_proportion, model.bid_proportion};
  }
  FRUN_UNREACHABLE();
}

/// What is drawn for an event. Each has random numbers of its own, so that a column costs only
/// its own draws.
enum class Draw : uint8_t {
  Name,
  Email,
  CreditCard,
  City,
  State,
  ItemName,
  Description,
  Price,
  Reserve,
  Duration,
  Person,
  Category,
  Auction,
  Channel,
  ChannelUrl,
  Extra,
};

struct Event {
  const NexmarkModel& model;
  /// From `Random::subkey`, for each Draw.
  const uint64_t* keys;
  uint64_t number;
  uint64_t epoch;
  /// Its number within its table.
  uint64_t record;

  uint64_t key(Draw draw) const { return keys[static_cast<size_t>(draw)]; }
  Random random(Draw draw) const { return {key(draw), number}; }
};

/// Calls `fn(row, event)` for each of the records.
template <class Fn>
void for_each_event(const NexmarkModel& shared_model, NexmarkTable table, Ticket records, Fn fn) {
  // No store to a column can change a copy, so what is constant for an epoch leaves the inner loop.
  const NexmarkModel model = shared_model;
  std::array<uint64_t, static_cast<size_t>(Draw::Extra) + 1> keys{};
  for (size_t draw = 0; draw < keys.size(); ++draw) keys[draw] = Random::subkey(model.seed, draw);

  const auto [offset, size] = epoch_share(model, table);
  uint64_t epoch = records.first / size;
  for (size_t row = 0; row < records.count; ++epoch) {
    const size_t end = std::min(records.count, (epoch + 1) * size - records.first);
    const uint64_t others = epoch * (epoch_size(model) - size) + offset;
    for (; row < end; ++row) {
      const uint64_t record = records.first + row;
      fn(row, Event{model, keys.data(), record + others, epoch, record});
    }
  }
}

// Numbers.

constexpr uint64_t kFirstId = 1000;
/// The hot person or auction changes with every this many.
constexpr uint64_t kHotSpan = 100;
/// Auctions and bids may name this many people who are yet to come.
constexpr uint64_t kPersonLead = 10;
constexpr uint64_t kMicrosPerMilli = 1000;

/// `usual` one time in `ratio`, and else `hot`. A branch here would often be mispredicted.
uint64_t hot_or_usual(Random& random, uint64_t ratio, uint64_t hot, uint64_t usual) {
  return hot + (usual - hot) * static_cast<uint64_t>(random.below(ratio) == 0);
}

uint64_t own_id(const Event& event) { return kFirstId + event.record; }

uint64_t event_time(const Event& event) {
  return event.number * event.model.event_interval * kMicrosPerMilli;
}

/// Of an auction or a bid. `hot_place` keeps hot sellers and hot bidders apart.
uint64_t person_id(const Event& event, uint64_t hot_ratio, uint64_t hot_place) {
  Random random = event.random(Draw::Person);
  const uint64_t people = (event.epoch + 1) * event.model.person_proportion;
  const uint64_t active = std::min(people, event.model.num_active_people);
  const uint64_t usual = people - active + random.below(active + kPersonLead);
  const uint64_t hot = (people - 1) / kHotSpan * kHotSpan + hot_place;
  return kFirstId + hot_or_usual(random, hot_ratio, hot, usual);
}
uint64_t seller_id(const Event& event) {
  return person_id(event, event.model.hot_sellers_ratio, 0);
}
uint64_t bidder_id(const Event& event) {
  return person_id(event, event.model.hot_bidders_ratio, 1);
}

uint64_t bid_auction_id(const Event& event) {
  Random random = event.random(Draw::Auction);
  const uint64_t last = (event.epoch + 1) * event.model.auction_proportion - 1;
  const uint64_t usual =
      last - random.below(std::min(last, event.model.num_in_flight_auctions) + 1);
  const uint64_t hot = last / kHotSpan * kHotSpan;
  return kFirstId + hot_or_usual(random, event.model.hot_auction_ratio, hot, usual);
}

/// Prices are 100 * 10^(6 * u) for a fraction u of 23 bits, as a float has. This holds the factor
/// for each value of each of u's three bytes.
const auto kPriceFactors = []() noexcept {
  std::array<std::array<double, 256>, 3> factors{};
  for (size_t byte = 0; byte < factors.size(); ++byte) {
    for (size_t value = 0; value < factors[byte].size(); ++value) {
      const double fraction = static_cast<double>(value << (8 * byte)) * 0x1p-23;
      factors[byte][value] = std::pow(10.0, 6 * fraction) * (byte == 0 ? 100 : 1);
    }
  }
  return factors;
}();

uint64_t draw_price(Random random) {
  const uint64_t bits = random.next() >> (64 - 23);
  return static_cast<int64_t>(
      std::ceil(kPriceFactors[0][bits & 255] * kPriceFactors[1][bits >> 8 & 255] *
                kPriceFactors[2][bits >> 16]));
}
uint64_t event_price(const Event& event) { return draw_price(event.random(Draw::Price)); }
uint64_t reserve_price(const Event& event) {
  return event_price(event) + draw_price(event.random(Draw::Reserve));
}

/// On average, an auction lasts until `num_in_flight_auctions` more have opened.
uint64_t expiry_time(const Event& event) {
  const NexmarkModel& model = event.model;
  const uint64_t events =
      model.num_in_flight_auctions * epoch_size(model) / model.auction_proportion;
  const uint64_t millis = 1 + event.random(Draw::Duration).below(2 * events * model.event_interval);
  return event_time(event) + millis * kMicrosPerMilli;
}

uint64_t category_id(const Event& event) { return event.random(Draw::Category).between(10, 14); }

template <NexmarkTable kTable, uint64_t (*kNumber)(const Event&)>
[[gnu::flatten]] Column number_column(const NexmarkModel& model, Ticket records) {
  ColumnBuilder column(Physical::Int64, records.count);
  auto* values = column.values<uint64_t>();
  for_each_event(model, kTable, records,
                 [values](size_t row, const Event& event) { values[row] = kNumber(event); });
  return column.finish(records.count);
}

// Texts with a form. Each function writes at `out`, and returns its text's end.

constexpr size_t kShortestWord = 3;
/// Holds the longest of them, and what its function overwrites.
using FormedText = std::array<char, 160>;
using TextWriter = char* (*)(char* out, const Event&);

char* put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

char* put_word(char* out, Random& random, size_t longest) {
  const size_t size = random.between(kShortestWord, longest);
  write_alphanumeric(out, size, random.next());
  return out + size;
}

char* put_name(char* out, const Event& event) {
  static constexpr std::array kFirst{"Peter"sv, "Paul"sv,   "Luke"sv,  "John"sv,
                                     "Saul"sv,  "Vicky"sv,  "Kate"sv,  "Julie"sv,
                                     "Sarah"sv, "Deiter"sv, "Walter"sv};
  static constexpr std::array kLast{"Shultz"sv, "Abrams"sv, "Spencer"sv, "White"sv, "Bartels"sv,
                                    "Walton"sv, "Smith"sv,  "Jones"sv,   "Noris"sv};
  Random random = event.random(Draw::Name);
  out = put(put(out, random.one_of(kFirst)), " ");
  return put(out, random.one_of(kLast));
}

char* put_email(char* out, const Event& event) {
  Random random = event.random(Draw::Email);
  out = put(put_word(out, random, 7), "@");
  return put(put_word(out, random, 5), ".com");
}

constexpr size_t kCreditCardSize = 19;

char* put_credit_card(char* out, const Event& event) {
  Random random = event.random(Draw::CreditCard);
  for (size_t i = 0; i < kCreditCardSize; ++i) {
    *out++ = i % 5 == 4 ? ' ' : static_cast<char>('0' + random.below(10));
  }
  return out;
}

char* put_city(char* out, const Event& event) {
  static constexpr std::array kCities{"Phoenix"sv,  "Los Angeles"sv, "San Francisco"sv, "Boise"sv,
                                      "Portland"sv, "Bend"sv,        "Redmond"sv,       "Seattle"sv,
                                      "Kent"sv,     "Cheyenne"sv};
  return put(out, event.random(Draw::City).one_of(kCities));
}

char* put_state(char* out, const Event& event) {
  static constexpr std::array kStates{"AZ"sv, "CA"sv, "ID"sv, "OR"sv, "WA"sv, "WY"sv};
  return put(out, event.random(Draw::State).one_of(kStates));
}

template <TextWriter kPut>
Column person_text_column(const NexmarkModel& model, Ticket records) {
  ColumnBuilder column(Physical::String, records.count);
  FormedText text;
  for_each_event(model, NexmarkTable::Person, records, [&](size_t row, const Event& event) {
    column.set_string(row, {text.data(), kPut(text.data(), event)});
  });
  return column.finish(records.count);
}

// Channels: one bid in 100 comes through one of many, and the others through a few hot ones.

constexpr uint64_t kChannels = 10'000;
constexpr uint64_t kHotChannelRatio = 100;
using HotTexts = std::array<std::string_view, 4>;

constexpr HotTexts kHotChannels{"Google", "Facebook", "Baidu", "Apple"};
constexpr HotTexts kHotUrls{"https://www.nexmark.com/googl/item.htm?query=1",
                            "https://www.nexmark.com/meta/item.htm?query=1",
                            "https://www.nexmark.com/bidu/item.htm?query=1",
                            "https://www.nexmark.com/aapl/item.htm?query=1"};

char* put_channel(char* out, const Event& /*event*/, uint32_t channel) {
  return write_integer(put(out, "channel-"), channel);
}

/// A channel keeps its URL. Nine in ten have an id: the channel's 32 bits in reverse.
char* put_url(char* out, const Event& event, uint32_t channel) {
  Random random(event.key(Draw::ChannelUrl), channel);
  out = put(put_word(put(out, "https://www.nexmark.com/"), random, 5), "/item.htm?query=1");
  if (random.below(10) == 0) return out;
  uint32_t id = 0;
  for (int bit = 0; bit < 32; ++bit) id = id << 1 | (channel >> bit & 1);
  return write_integer(put(out, "&channel_id="), id);
}

template <const HotTexts& kHot, char* (*kPut)(char*, const Event&, uint32_t)>
Column channel_column(const NexmarkModel& model, Ticket records) {
  ColumnBuilder column(Physical::String, records.count);
  const std::array hot{StringRef(kHot[0]), StringRef(kHot[1]), StringRef(kHot[2]),
                       StringRef(kHot[3])};
  FormedText text;
  for_each_event(model, NexmarkTable::Bid, records, [&](size_t row, const Event& event) {
    Random random = event.random(Draw::Channel);
    const uint64_t draw = random.below(kHotChannelRatio * hot.size());
    if (draw >= hot.size()) return column.set(row, hot[draw % hot.size()]);
    column.set_string(row, {text.data(), kPut(text.data(), event, random.below(kChannels))});
  });
  return column.finish(records.count);
}

// Texts of random letters and digits.

struct Letters {
  size_t size;
  uint64_t key;
};

Letters word_letters(Random random, size_t longest) {
  return {random.between(kShortestWord, longest), random.next()};
}
Letters item_name(const Event& event) { return word_letters(event.random(Draw::ItemName), 20); }
Letters item_description(const Event& event) {
  return word_letters(event.random(Draw::Description), 100);
}

/// Pads a record of `size` bytes to `average`, give or take a fifth of the padding.
Letters extra_letters(const Event& event, size_t size, size_t average) {
  const size_t missing = average - std::min(size, average);
  const size_t spread = (missing + 2) / 5;
  if (spread == 0) return {};
  Random random = event.random(Draw::Extra);
  return {random.between(missing - spread, missing + spread), random.next()};
}

// As Feldera counts a record's size: 8 for a number, and nothing for the time of a person or an
// auction, nor for a bid's channel and URL.

Letters person_extra(const Event& event) {
  FormedText text;
  size_t size = 8 + kCreditCardSize;
  for (const TextWriter put_text : {put_name, put_email, put_city, put_state}) {
    size += put_text(text.data(), event) - text.data();
  }
  return extra_letters(event, size, event.model.avg_person_byte_size);
}
Letters auction_extra(const Event& event) {
  const size_t size = 48 + item_name(event).size + item_description(event).size;
  return extra_letters(event, size, event.model.avg_auction_byte_size);
}
Letters bid_extra(const Event& event) {
  return extra_letters(event, 32, event.model.avg_bid_byte_size);
}

[[gnu::flatten]] Column column_of_letters(std::span<const Letters> texts) {
  size_t total = 0;
  size_t longest = 0;
  for (const Letters& text : texts) {
    total += text.size;
    longest = std::max(longest, text.size);
  }
  ColumnBuilder column(Physical::String, texts.size());
  char* out = column.allocate(total + longest + kAlphanumericBlock);
  for (size_t row = 0; row < texts.size(); ++row) {
    // Writing too much is quicker than a loop whose end is mispredicted.
    write_alphanumeric(out, longest, texts[row].key);
    column.set(row, StringRef({out, texts[row].size}));
    out += texts[row].size;
  }
  return column.finish(texts.size());
}

template <NexmarkTable kTable, Letters (*kLetters)(const Event&)>
[[gnu::flatten]] Column letters_column(const NexmarkModel& model, Ticket records) {
  std::array<Letters, kBatchRows> texts;
  for_each_event(model, kTable, records,
                 [&](size_t row, const Event& event) { texts[row] = kLetters(event); });
  return column_of_letters({texts.data(), records.count});
}

}  // namespace

std::span<const NexmarkColumn> nexmark_columns(NexmarkTable table) {
  using enum NexmarkTable;
  using enum TypeId;
  static constexpr auto kPerson = std::to_array<NexmarkColumn>({
      {"id", BigInt, number_column<Person, own_id>},
      {"name", Varchar, person_text_column<put_name>},
      {"emailAddress", Varchar, person_text_column<put_email>},
      {"creditCard", Varchar, person_text_column<put_credit_card>},
      {"city", Varchar, person_text_column<put_city>},
      {"state", Varchar, person_text_column<put_state>},
      {"date_time", Timestamp, number_column<Person, event_time>},
      {"extra", Varchar, letters_column<Person, person_extra>},
  });
  static constexpr auto kAuction = std::to_array<NexmarkColumn>({
      {"id", BigInt, number_column<Auction, own_id>},
      {"itemName", Varchar, letters_column<Auction, item_name>},
      {"description", Varchar, letters_column<Auction, item_description>},
      {"initialBid", BigInt, number_column<Auction, event_price>},
      {"reserve", BigInt, number_column<Auction, reserve_price>},
      {"date_time", Timestamp, number_column<Auction, event_time>},
      {"expires", Timestamp, number_column<Auction, expiry_time>},
      {"seller", BigInt, number_column<Auction, seller_id>},
      {"category", BigInt, number_column<Auction, category_id>},
      {"extra", Varchar, letters_column<Auction, auction_extra>},
  });
  static constexpr auto kBid = std::to_array<NexmarkColumn>({
      {"auction", BigInt, number_column<Bid, bid_auction_id>},
      {"bidder", BigInt, number_column<Bid, bidder_id>},
      {"price", BigInt, number_column<Bid, event_price>},
      {"channel", Varchar, channel_column<kHotChannels, put_channel>},
      {"url", Varchar, channel_column<kHotUrls, put_url>},
      {"date_time", Timestamp, number_column<Bid, event_time>},
      {"extra", Varchar, letters_column<Bid, bid_extra>},
  });
  switch (table) {
    case Person: return kPerson;
    case Auction: return kAuction;
    case Bid: return kBid;
  }
  FRUN_UNREACHABLE();
}

uint64_t nexmark_records(const NexmarkModel& model, NexmarkTable table, uint64_t events) {
  const auto [offset, size] = epoch_share(model, table);
  const uint64_t in_last_epoch = std::clamp(events % epoch_size(model), offset, offset + size);
  return events / epoch_size(model) * size + in_last_epoch - offset;
}

}  // namespace frun
