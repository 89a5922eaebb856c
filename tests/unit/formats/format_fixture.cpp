#include "tests/unit/formats/format_fixture.hpp"

#include <doctest/doctest.h>

#include <numeric>
#include <random>

#include "core/data/column_list.hpp"
#include "core/data/text.hpp"
#include "formats/formats.hpp"

namespace frun {
namespace {

class DecodedCollector final : public DecodeOutput {
 public:
  explicit DecodedCollector(const DecodeTarget& target)
      : schema_(project_schema(target.schema, target.columns)),
        keyed_(!target.primary_key.empty()) {}

  /// The padding is made of bytes that would mislead a decoder that took them for input.
  void decode(const Decoder& decoder, std::string_view bytes,
              std::vector<InputChunk::Message> messages = {}) {
    const auto buffer = std::make_shared<std::vector<char>>(bytes.size() + kChunkPadding);
    std::copy(bytes.begin(), bytes.end(), buffer->begin());
    for (size_t i = 0; i < kChunkPadding; ++i) {
      (*buffer)[bytes.size() + i] = "1\"}},\n"[(bytes.size() + i) % 6];
    }
    bytes_ = {buffer->data(), bytes.size()};
    decoder.decode({bytes_, buffer, std::move(messages)}, *this);
  }

  void rows(DecodedBatch batch) override {
    for (size_t row = 0; row < batch.rows.size; ++row) {
      const Value updated = keyed_ ? batch.updated_columns.value(row) : Value();
      result.rows.push_back(show_row(schema_, row_at(batch.rows, row),
                                     is_null(updated) ? "" : std::get<std::string>(updated)));
      const int64_t place = batch.records.view<int64_t>()[row];
      result.records.emplace_back(bytes_.substr(place >> 32, static_cast<uint32_t>(place)));
    }
  }

  void reject(std::string_view record, std::string reason) override {
    result.rejects.emplace_back(bytes_.substr(record.data() - bytes_.data(), record.size()));
    result.reasons.push_back(std::move(reason));
  }

  Decoded result;

 private:
  Schema schema_;
  bool keyed_;
  std::string_view bytes_;
};

}  // namespace

const ConnectorRegistry& test_formats() {
  static const ConnectorRegistry kRegistry = [] {
    ConnectorRegistry registry;
    register_formats(registry);
    return registry;
  }();
  return kRegistry;
}

DecodeTarget test_table(Schema schema) {
  const size_t size = schema.size();
  return {.table = "t",
          .schema = std::move(schema),
          .defaults = std::vector<Value>(size),
          .columns = first_columns(size),
          .locate_records = true};
}

DecodeTarget people_table() {
  return test_table({{"id", {TypeId::Integer}, false}, {"name", {TypeId::Varchar}}});
}

DecodeTarget table_of(DataType type) { return test_table({{"v", type}}); }

Schema every_type() {
  return {{"flag", {TypeId::Boolean}},
          {"big", {TypeId::BigInt}},
          {"price", decimal_type(10, 2)},
          {"wide", decimal_type(38, 10)},
          {"real", {TypeId::Real}},
          {"double", {TypeId::Double}},
          {"a \"text\", with a name that is longer than a vector", {TypeId::Varchar}, true, true},
          {"bytes", {TypeId::Varbinary}},
          {"day", {TypeId::Date}},
          {"time", {TypeId::Time}},
          {"moment", {TypeId::Timestamp}},
          {"span", {TypeId::ShortInterval, 0, 0, IntervalUnit::Day, IntervalUnit::Second}}};
}

std::vector<WeightedRow> awkward_rows(size_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  const auto integer = [&] { return static_cast<int64_t>(random()) >> below(64); };
  const auto text = [&] {
    const Lines parts{"NULL", "null", "\"", "\\",   ",",    ";", "\n", "\r",
                      " ",    "é",    "😀", {'\0'}, "\x1f", "}", "a",  "plain text"};
    std::string joined(below(3) == 0 ? below(80) : 0, 'x');
    for (int64_t i = below(4); i > 0; --i)
      joined.insert(below(2) * joined.size(), parts[random() % parts.size()]);
    return joined;
  };
  const std::array special{std::numeric_limits<double>::quiet_NaN(),
                           -std::numeric_limits<double>::infinity(), 1e300, 0.0};
  std::vector<WeightedRow> rows(count);
  for (WeightedRow& row : rows) {
    row.values = {below(2) == 0,
                  integer(),
                  integer() % 10'000'000'000,
                  int128{integer()} * integer(),
                  double{static_cast<float>(integer()) / 7},
                  below(4) == 0 ? special[below(4)] : static_cast<double>(integer()) / 3,
                  text(),
                  text(),
                  below(100'000) - 50'000,
                  below(86'400'000'000'000),
                  integer() % 4'000'000'000'000'000,
                  integer() % 1'000'000'000'000'000};
    for (Value& value : row.values) {
      if (below(6) == 0) value = {};
    }
    row.weight = below(3) == 0 ? -1 : 1;
  }
  return rows;
}

std::string show_row(const Schema& schema, const WeightedRow& row, std::string_view updated) {
  std::string text = row.weight == 1 ? "" : std::to_string(row.weight) + " x ";
  for (size_t i = 0; i < schema.size(); ++i) {
    if (i != 0) text += ", ";
    const bool given = updated.empty() || (updated[i / 8] >> (i % 8) & 1) != 0;
    text += given ? format_literal(schema[i].type, row.values[i]) : "_";
  }
  return text;
}

bool Decoded::rejected_for(std::string_view words) const {
  if (reasons.size() == 1 && reasons[0].find(words) != std::string::npos) return true;
  for (const std::string& reason : reasons) MESSAGE(reason);
  return false;
}

TestInput::TestInput(std::string_view format, std::string options, DecodeTarget target)
    : format_(test_formats().input_formats.create(format, std::move(options))),
      target_(std::move(target)) {}

Decoded TestInput::read(std::string_view bytes, std::vector<size_t> cuts,
                        size_t max_records) const {
  cuts.push_back(bytes.size());
  return stream(bytes, cuts, max_records, true);
}

Decoded TestInput::read_so_far(std::string_view bytes) const {
  return stream(bytes, {bytes.size()}, Framer::kNoLimit, false);
}

Decoded TestInput::stream(std::string_view bytes, const std::vector<size_t>& cuts,
                          size_t max_records, bool ends) const {
  const std::unique_ptr<Framer> framer = format_->make_framer(target_);
  DecodedCollector collector(target_);
  // No padding follows, so that a sanitizer sees a framer that reads too far.
  const std::vector<char> exact(bytes.begin(), bytes.end());
  size_t taken = 0;
  for (const size_t& end : cuts) {
    while (taken < end) {
      const std::string_view rest(exact.data() + taken, end - taken);
      const Framer::Cut cut = framer->cut(rest, ends && &end == &cuts.back(), max_records);
      if (cut.skip + cut.size == 0) break;
      if (cut.records > max_records) FAIL("the limit on records was passed");
      if (cut.size != 0) collector.decode(*framer->decoder(), rest.substr(cut.skip, cut.size));
      taken += cut.skip + cut.size;
    }
  }
  if (ends && taken != bytes.size()) FAIL("bytes were left over");
  return collector.result;
}

Decoded TestInput::read_messages(const Lines& messages) const {
  const std::unique_ptr<Framer> framer = format_->make_framer(target_);
  std::string bytes;
  std::vector<InputChunk::Message> ends;
  for (const std::string& message : messages) {
    framer->observe_message(message);
    bytes += message;
    ends.push_back({static_cast<uint32_t>(bytes.size())});
  }
  DecodedCollector collector(target_);
  collector.decode(*framer->decoder(), bytes, std::move(ends));
  return collector.result;
}

Decoded TestInput::read_every_way(std::string_view bytes) const {
  INFO(std::string(bytes));
  Decoded whole = read(bytes);
  std::vector<size_t> every_byte(bytes.size());
  std::iota(every_byte.begin(), every_byte.end(), 1);
  for (const size_t max_records : {Framer::kNoLimit, size_t{1}, size_t{3}}) {
    CAPTURE(max_records);
    REQUIRE(read(bytes, {}, max_records) == whole);
    REQUIRE(read(bytes, every_byte, max_records) == whole);
  }
  for (const size_t cut : every_byte) {
    if (read(bytes, {cut}) != whole) FAIL("a cut after ", cut, " bytes changes the result");
  }
  return whole;
}

OutputChunk encode_rows(std::string_view format, std::string options, const EncodeTarget& target,
                        const std::vector<WeightedRow>& rows,
                        const std::vector<uint64_t>& key_hashes) {
  const auto output = test_formats().output_formats.create(format, std::move(options));
  REQUIRE(output->check(target).empty());
  const std::unique_ptr<Encoder> encoder = output->make_encoder(target);
  OutputChunk chunk{encoder->header()};
  for (const Batch& batch : make_batches(target.schema, rows))
    encoder->encode(batch, key_hashes, chunk);
  return chunk;
}

Lines messages_of(const OutputChunk& chunk) {
  Lines messages;
  size_t begin = 0;
  for (const size_t end : chunk.message_ends) {
    messages.push_back(chunk.bytes.substr(begin, end - begin));
    begin = end;
  }
  CHECK(begin == chunk.bytes.size());
  return messages;
}

std::string damaged(std::string text, std::string_view alphabet, unsigned seed) {
  std::mt19937 random(seed);
  for (size_t edits = 1 + random() % 4; edits > 0 && text.size() > 2; --edits) {
    // The first bytes say whether the stream is text at all.
    const size_t at = 2 + random() % (text.size() - 2);
    const char c = alphabet[random() % alphabet.size()];
    switch (random() % 4) {
      case 0: text[at] = c; break;
      case 1: text.insert(at, 1, c); break;
      case 2: text.erase(at, 1); break;
      default: text.erase(at, std::min<size_t>(text.find('\n', at) - at, 30));
    }
  }
  return text;
}

}  // namespace frun
