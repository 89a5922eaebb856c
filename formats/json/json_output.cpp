#include <algorithm>
#include <cmath>

#include "core/connector/change_writer.hpp"
#include "core/connector/column_text.hpp"
#include "core/connector/registry.hpp"
#include "core/data/json_syntax.hpp"
#include "formats/json/json.hpp"
#include "formats/json/json_options.hpp"

namespace frun {
namespace {

struct JsonOutputOptions : JsonOptions, PackingOptions {
  bool quote_decimals = false;
};

/// Text between values, padded so that it is copied in whole vectors.
class JsonFragment {
 public:
  explicit JsonFragment(std::string text) : size_(text.size()), padded_(std::move(text)) {
    padded_.append(sizeof(ByteVector), ' ');
  }

  size_t room() const { return padded_.size(); }

  char* write(char* out) const {
    const char* text = padded_.data();
    const size_t size = size_;
    std::memcpy(out, text, sizeof(ByteVector));
    if (size > sizeof(ByteVector)) std::memcpy(out, text, size);
    return out + size;
  }

 private:
  size_t size_;
  std::string padded_;
};

class JsonEncoder final : public Encoder {
 public:
  JsonEncoder(const EncodeTarget& target, const JsonOutputOptions& options)
      : JsonEncoder(target, options,
                    !target.final_contents && options.update_format != JsonForm::Plain) {}

  void encode(const Batch& batch, std::span<const uint64_t> key_hashes,
              OutputChunk& out) const override {
    std::vector<ColumnText> columns = ColumnText::of(schema_, batch);
    const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
    ChangeWriter writer(grouping_, batch.size, key_hashes, out);
    for (size_t row = 0; row < batch.size; ++row) {
      const int64_t weight = weights[row];
      if (weight == 0) continue;
      const JsonFragment& opening = weight > 0 ? insert_ : delete_;
      char* at = opening.write(writer.reserve(writer.begin_record(row), opening.room()));
      ColumnText* column = columns.data();
      for (const Member& member : members_) {
        at = member.key.write(writer.reserve(at, member.key.room() + kValueRoom));
        at = write_value(writer, at, member.style, *column++, row);
      }
      at = closing_.write(writer.reserve(at, closing_.room()));
      writer.end_record(at, row, static_cast<uint64_t>(magnitude(weight)));
    }
    writer.finish();
  }

 private:
  /// Enough for anything that is not stored as a string.
  static constexpr size_t kValueRoom = kMaxScalarTextSize + 2;

  enum class Style : uint8_t { Bare, Text, Quoted, Float, Bytes, Nested };
  struct Member {
    JsonFragment key;
    Style style;
  };

  JsonEncoder(const EncodeTarget& target, const JsonOutputOptions& options, bool envelopes)
      : schema_(target.schema),
        grouping_(options.grouping(target)),
        insert_(envelopes ? R"({"insert":{)" : "{"),
        delete_(R"({"delete":{)"),
        closing_(std::string(envelopes ? "}}" : "}") + (options.array ? "" : "\n")) {
    if (options.array) {
      grouping_.open = "[";
      grouping_.separator = ",";
      grouping_.close = "]\n";
    }
    for (const Field& field : schema_) {
      std::string name((field.name.size() + 1) * kMaxJsonEscapeSize, '\0');
      const char* end =
          write_json_escaped(name.data(), field.name, [](char* at, size_t) { return at; });
      name.resize(end - name.data());
      members_.push_back({JsonFragment((members_.empty() ? "\"" : ",\"") + name + "\":"),
                          style_of(field.type, options.quote_decimals)});
    }
  }

  static Style style_of(const DataType& type, bool quote_decimals) {
    if (type.is_text()) return Style::Text;
    if (type.is_binary()) return Style::Bytes;
    if (type.is_nested()) return Style::Nested;
    if (type.is_float()) return Style::Float;
    if (type.id == TypeId::Decimal && quote_decimals) return Style::Quoted;
    return type.is_numeric() || type.id == TypeId::Boolean ? Style::Bare : Style::Quoted;
  }

  static char* write_value(ChangeWriter& writer, char* at, Style style, ColumnText& column,
                           size_t row) {
    if (column.is_null(row)) return std::copy_n("null", 4, at);
    if (style == Style::Text) return write_string(writer, at, column.value<StringRef>(row));
    if (style == Style::Bytes) return write_bytes(writer, at, column.value<StringRef>(row).view());
    // JSON has no number for NaN and the infinities.
    if (style == Style::Bare ||
        (style == Style::Float && std::isfinite(column.value<double>(row)))) {
      return column.write_scalar(at, row);
    }
    if (style == Style::Nested) {
      const std::string_view json = column.json(row);
      return std::copy(json.begin(), json.end(), writer.reserve(at, json.size()));
    }
    *at++ = '"';
    at = column.write_scalar(at, row);
    *at++ = '"';
    return at;
  }

  static char* write_string(ChangeWriter& writer, char* at, const StringRef& text) {
    at = writer.reserve(at, text.size() + kValueRoom);
    *at++ = '"';
    if (copy_if_plain(at, text, kNeedsJsonEscape)) {
      at += text.size();
    } else {
      at = write_json_escaped(at, text.view(),
                              [&](char* out, size_t size) { return writer.reserve(out, size); });
    }
    *at++ = '"';
    return at;
  }

  static char* write_bytes(ChangeWriter& writer, char* at, std::string_view bytes) {
    return write_json_bytes(writer.reserve(at, 4 * bytes.size() + kValueRoom), bytes);
  }

  Schema schema_;
  ChangeGrouping grouping_;
  JsonFragment insert_;
  JsonFragment delete_;
  JsonFragment closing_;
  std::vector<Member> members_;
};

class JsonOutput final : public OutputFormat {
 public:
  explicit JsonOutput(JsonOutputOptions options) : options_(options) {}

  std::string check(const EncodeTarget& target) const override {
    if (options_.update_format != JsonForm::Plain) return {};
    return check_only_inserts(target, "`update_format: raw`");
  }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const override {
    return std::make_unique<JsonEncoder>(target, options_);
  }

 private:
  JsonOutputOptions options_;
};

}  // namespace

void register_json_output(ConnectorRegistry& registry) {
  registry.add_output_format<JsonOutput>(
      with_packing(json_spec<JsonOutputOptions>(
                       "Writes one compact JSON object for each change.", "envelopes.",
                       "Write each message, or each line of a stream, as an array of changes."))
          .choice("decimals", &JsonOutputOptions::quote_decimals, "How DECIMAL values are written.",
                  {{"number", false}, {"string", true}})
          .unsupported({"key_fields"})
          .example("Decimals that survive a reader of floats", R"({"decimals": "string"})"));
}

}  // namespace frun
