#include "formats/json/json_decoder.hpp"

#include <fmt/core.h>

#include "core/connector/text_input.hpp"
#include "core/data/text_scanner.hpp"
#include "formats/json/json_events.hpp"
#include "formats/json/json_scanner.hpp"
#include "formats/json/json_shapes.hpp"

namespace frun {
namespace {

/// Decodes one chunk.
class JsonChunkReader {
 public:
  JsonChunkReader(const JsonReading& reading, const InputChunk& chunk, DecodeOutput& out)
      : reading_(reading),
        writer_(reading.target, chunk, chunk.bytes.find('}') + 1, out),
        fields_(reading.mapping, reading.target.schema.size()),
        parser_(reading.columns, fields_, reading.form),
        values_(writer_, reading.form, reading.single_line),
        shapes_(writer_, values_),
        rows_(writer_, values_, fields_),
        events_(reading, writer_, values_, rows_) {
    values_.use_flavors(std::vector(reading.target.schema.size(), reading.flavor));
  }

  void read_all() {
    writer_.for_each_text([this](std::string_view text) { read(text); },
                          [this](std::string_view key) { return events_.read_key(key); });
    writer_.finish();
  }

 private:
  void read(std::string_view text) {
    for (size_t at = 0; (at = shapes_.read_records(text, at)) < text.size();) {
      const auto [size, fault] = *JsonScanner(reading_.single_line).scan(text.substr(at), true);
      const std::string_view record = text.substr(at, size);
      if (fault == JsonScanner::Fault::None) {
        reading_.form > JsonForm::Plain ? read_event(record) : read_record(record);
      } else if (!is_tombstone(record)) {
        writer_.reject(record, explain(fault));
      }
      at += size;
    }
  }

  std::string explain(JsonScanner::Fault fault) const {
    if (fault == JsonScanner::Fault::NotAnObject) {
      return "malformed JSON: a record is an object, and starts with {; for CSV or XML, set the "
             "format";
    }
    if (fault == JsonScanner::Fault::TooDeep) {
      return fmt::format("the record is nested more than {} levels deep", kMaxJsonDepth);
    }
    return fmt::format(
        "malformed JSON: the record is cut off, or its quotes or brackets do not match{}",
        reading_.single_line ? " within its line (`lines` is \"single\")" : "");
  }

  void read_record(std::string_view text) {
    const JsonRecord& record = parser_.parse(text);
    if (!record.fault.empty()) return writer_.reject(text, record.fault);
    // Without a column, the writer refuses it.
    if (!record.form) return writer_.commit(text);
    if (record.form != reading_.form) {
      return writer_.reject(
          text, record.form == JsonForm::Plain
                    ? "the record is a plain object, but this input's `update_format` is "
                      "\"insert_delete\"; write it as {\"insert\": ...}, or set \"raw\""
                    : "the record is an insert, delete or update envelope, but this input's "
                      "`update_format` is \"raw\"; set \"insert_delete\" to read such records");
    }
    shapes_.learn(text, record);
    for (const JsonRecord::Member& member : record.row) {
      if (member.column && !rows_.read_column(text, *member.column, member.value)) return;
      if (member.routes && !rows_.read_routes(text, *member.routes, member.value)) return;
    }
    if (rows_.read_whole(text, record.row_text)) writer_.commit(text, record.kind);
  }

  void read_event(std::string_view text) {
    const bool is_json = reading_.form == JsonForm::Debezium ? events_.read_debezium(text)
                                                             : events_.read_weighted(text);
    if (is_json) return;
    const std::string& fault = parser_.parse(text).fault;
    writer_.reject(text, fault.empty() ? "malformed JSON" : fault);
  }

  /// Some tools write a tombstone as this.
  bool is_tombstone(std::string_view record) const {
    return reading_.form == JsonForm::Debezium && trim_ascii_space(record) == "null";
  }

  const JsonReading& reading_;
  RecordWriter writer_;
  JsonFields fields_;
  JsonParser parser_;
  JsonValueReader values_;
  JsonShapes shapes_;
  JsonRowReader rows_;
  JsonEventReader events_;
};

class JsonDecoder final : public Decoder {
 public:
  explicit JsonDecoder(JsonReading reading) : reading_(std::move(reading)) {}

  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    JsonChunkReader(reading_, chunk, out).read_all();
  }

  bool inserts_only() const override {
    return reading_.form == JsonForm::Plain && reading_.target.tombstones != Tombstones::Delete;
  }

 private:
  JsonReading reading_;
};

}  // namespace

std::shared_ptr<const Decoder> make_json_decoder(JsonReading reading) {
  return std::make_shared<JsonDecoder>(std::move(reading));
}

}  // namespace frun
