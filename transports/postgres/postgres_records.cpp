#include "transports/postgres/postgres_records.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/connector/record_writer.hpp"
#include "core/data/text.hpp"

namespace frun {
namespace {

bool has_default_value(const DecodeTarget& target, size_t column) {
  return !is_null(target.defaults[column]) ||
         (target.metadata && std::ranges::count(target.metadata->columns(), column) != 0);
}

/// Reads the records of one chunk.
class PostgresRecordReader {
 public:
  PostgresRecordReader(const DecodeTarget& target, const InputChunk& chunk, DecodeOutput& out)
      : columns_(target.schema.size()),
        writer_(target, chunk, chunk.bytes.size() / std::max<size_t>(chunk.messages.size(), 1),
                out) {}

  void read_all() {
    writer_.for_each_message([this](std::string_view record) { read(record); });
    writer_.finish();
  }

 private:
  void read(std::string_view record) {
    split_copy_row(record, values_);
    if (values_.size() != columns_ + 1) {
      return writer_.reject(record, "the record does not have the table's number of columns");
    }
    for (size_t column = 0; column < columns_; ++column) {
      const std::string_view value = values_[column + 1];
      if (value == kAbsentValue) continue;
      RecordWriter::Slot& slot = writer_.slot(column);
      writer_.claim(slot);
      if (!set(slot, value)) return reject(record, slot.field(), value);
    }
    const auto letter = static_cast<RecordLetter>(record.front());
    writer_.commit(record, letter == RecordLetter::Insert   ? ChangeKind::Insert
                           : letter == RecordLetter::Delete ? ChangeKind::Delete
                                                            : ChangeKind::Update);
  }

  bool set(RecordWriter::Slot& slot, std::string_view value) {
    using Kind = RecordWriter::Slot::Kind;
    if (value == kCopyNull) {
      writer_.set_null(slot);
      return true;
    }
    if (slot.kind() == Kind::Text) {
      const std::string_view text = copy_unescaped(value, unescaped_);
      text.data() == value.data() ? writer_.set_bytes(slot, text) : writer_.copy_bytes(slot, text);
      return true;
    }
    const bool is_spelled_alike = slot.kind() != Kind::Binary && slot.kind() != Kind::Nested;
    if (is_spelled_alike && writer_.set_text(slot, value)) return true;
    const std::optional<Item> item =
        texts_.read(slot.field().type, copy_unescaped(value, unescaped_));
    if (item) writer_.set_item(slot, *item);
    return item.has_value();
  }

  void reject(std::string_view record, const Field& field, std::string_view value) {
    const std::string shown = fmt::format("\"{}\"", copy_unescaped(value, unescaped_));
    writer_.reject(record,
                   fmt::format("column \"{}\": {}", field.name, cannot_read(field.type, shown)));
  }

  size_t columns_;
  RecordWriter writer_;
  PostgresTextReader texts_;
  std::vector<std::string_view> values_;
  std::string unescaped_;
};

class PostgresRecordDecoder final : public Decoder {
 public:
  explicit PostgresRecordDecoder(DecodeTarget target) : target_(std::move(target)) {}

  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    PostgresRecordReader(target_, chunk, out).read_all();
  }

 private:
  DecodeTarget target_;
};

class PostgresRecordFormat final : public InputFormat {
 public:
  explicit PostgresRecordFormat(bool can_delete) : can_delete_(can_delete) {}

  bool can_delete() const override { return can_delete_; }
  std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const override {
    return std::make_unique<FixedFramer>(std::make_shared<PostgresRecordDecoder>(target));
  }

 private:
  bool can_delete_;
};

}  // namespace

std::unique_ptr<InputFormat> postgres_record_format(bool can_delete) {
  return std::make_unique<PostgresRecordFormat>(can_delete);
}

FieldPlaces place_postgres_fields(const DecodeTarget& target, std::span<const PostgresField> fields,
                                  std::string_view origin, const Warn& warn) {
  FieldPlaces places = match_postgres_fields(target.schema, fields);
  if (std::ranges::count(places, std::optional<size_t>()) == std::ssize(places)) {
    throw RunError(fmt::format("{} has none of the columns of table \"{}\"", origin, target.table));
  }
  for (size_t column = 0; column < places.size(); ++column) {
    const Field& field = target.schema[column];
    const bool is_key = std::ranges::count(target.primary_key, column) != 0;
    if (places[column] || (!is_key && has_default_value(target, column))) continue;
    const std::string lack = fmt::format("{} has no column \"{}\"", origin, field.name);
    if (is_key || !field.nullable) {
      throw RunError(fmt::format("{}, which table \"{}\" needs", lack, target.table));
    }
    warn(lack + ", so it will be NULL");
  }
  return places;
}

void check_postgres_types(PostgresConnection& connection, const DecodeTarget& target,
                          std::span<const PostgresField> fields, const FieldPlaces& places) {
  for (size_t column = 0; column < places.size(); ++column) {
    if (!places[column]) continue;
    find_postgres_shape(connection, target.schema[column], fields[*places[column]].type);
  }
}

std::string& HeldRecords::begin_record(RecordLetter letter) {
  if (blocks_.empty() || blocks_.back().size() >= kBlockBytes) {
    blocks_.emplace_back().reserve(kBlockBytes + kBlockBytes / 16);
  }
  std::string& block = blocks_.back();
  block += '\n';
  return block += static_cast<char>(letter);
}

void HeldRecords::add_row(std::string_view row, size_t fields, const FieldPlaces& places) {
  split_copy_row(row, values_);
  if (values_.size() != fields) throw TransientError("the columns changed while rows were read");
  std::string& record = begin_record(RecordLetter::Insert);
  for (const std::optional<size_t>& place : places) {
    record += '\t';
    record += place ? values_[*place] : kAbsentValue;
  }
}

void HeldRecords::give(Feed& feed, int64_t offset, int64_t stride) {
  feed.begin_transaction();
  while (!empty()) {
    const std::string_view block = blocks_.front();
    for (size_t start = 1; start < block.size(); offset += stride) {
      const size_t end = std::min(block.find('\n', start), block.size());
      feed.message(block.substr(start, end - start), {0, offset});
      start = end + 1;
    }
    blocks_.size() == 1 ? blocks_.front().clear() : blocks_.pop_front();
  }
}

}  // namespace frun
