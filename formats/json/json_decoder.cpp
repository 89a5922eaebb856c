#include "formats/json/json_decoder.hpp"

#include <fmt/core.h>

#include "core/connector/text_input.hpp"
#include "formats/json/json_scanner.hpp"
#include "formats/json/json_shapes.hpp"

namespace frun {
namespace {

struct JsonReading {
  DecodeTarget target;
  ColumnMatcher columns;
  std::optional<JsonForm> form;
  bool single_line;
};

/// Decodes one chunk.
class JsonChunkReader {
 public:
  JsonChunkReader(const JsonReading& reading, const InputChunk& chunk, DecodeOutput& out)
      : reading_(reading),
        writer_(reading.target, chunk, chunk.bytes.find('}') + 1, out),
        parser_(reading.columns, reading.form),
        values_(writer_, reading.form, reading.single_line),
        shapes_(writer_, values_) {}

  void read(std::string_view text) {
    for (size_t at = 0; (at = shapes_.read_records(text, at)) < text.size();) {
      const auto [size, fault] = *JsonScanner(reading_.single_line).scan(text.substr(at), true);
      const std::string_view record = text.substr(at, size);
      if (fault == JsonScanner::Fault::None) {
        read_record(record);
      } else {
        writer_.reject(record, explain(fault));
      }
      at += size;
    }
  }

  void finish() { writer_.finish(); }

 private:
  std::string explain(JsonScanner::Fault fault) const {
    if (fault == JsonScanner::Fault::NotAnObject)
      return "malformed JSON: a record is an object, and starts with {";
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
      if (member.column && !read_field(text, writer_.slot(*member.column), member.value)) return;
    }
    writer_.commit(text, record.kind);
  }

  bool read_field(std::string_view record, RecordWriter::Slot& slot, std::string_view value) {
    using Kind = RecordWriter::Slot::Kind;
    if (!writer_.claim(slot)) {
      writer_.reject(record, fmt::format("column \"{}\" is given twice", slot.field().name));
      return false;
    }
    const char* end = value.data() + value.size();
    if (values_.read(slot, value.data(), end) == end || slot.kind() == Kind::Skipped) return true;
    std::string_view hint;
    if (slot.kind() == Kind::Text) hint = "expected a string";
    if (slot.kind() == Kind::Binary) hint = "expected an array of numbers from 0 to 255";
    writer_.reject_value(record, slot, value, hint);
    return false;
  }

  const JsonReading& reading_;
  RecordWriter writer_;
  JsonParser parser_;
  JsonValueReader values_;
  JsonShapes shapes_;
};

class JsonDecoder final : public Decoder {
 public:
  explicit JsonDecoder(JsonReading reading) : reading_(std::move(reading)) {}

  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    JsonChunkReader reader(reading_, chunk, out);
    for_each_text(chunk, [&](std::string_view text) { reader.read(text); });
    reader.finish();
  }

  bool inserts_only() const override { return reading_.form == JsonForm::Plain; }

 private:
  JsonReading reading_;
};

}  // namespace

std::shared_ptr<const Decoder> make_json_decoder(const DecodeTarget& target,
                                                 std::optional<JsonForm> form, bool single_line) {
  return std::make_shared<JsonDecoder>(
      JsonReading{target, ColumnMatcher(target.schema), form, single_line});
}

}  // namespace frun
