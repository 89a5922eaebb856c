#include <algorithm>
#include <array>

#include "core/connector/change_writer.hpp"
#include "core/connector/column_text.hpp"
#include "core/connector/registry.hpp"
#include "formats/csv/csv.hpp"
#include "formats/csv/csv_layout.hpp"

namespace frun {
namespace {

struct CsvOutputOptions : PackingOptions {
  char delimiter = ',';
  bool weights = true;
};

class CsvEncoder final : public Encoder {
 public:
  CsvEncoder(const EncodeTarget& target, const CsvOutputOptions& options)
      : schema_(target.schema),
        grouping_(options.grouping(target)),
        delimiter_(options.delimiter),
        scalars_are_plain_(kCommonCsvDelimiters.find(delimiter_) != std::string_view::npos),
        weights_(options.weights && !target.final_contents),
        has_header_(target.final_contents) {}

  std::string header() const override {
    if (!has_header_) return {};
    OutputChunk out;
    const ChangeGrouping ungrouped;
    ChangeWriter writer(ungrouped, 1, {}, out);
    char* at = writer.begin_record(0);
    for (const Field& field : schema_) {
      at = write_string(writer, at, StringRef(field.name));
      *at++ = &field == &schema_.back() ? '\n' : delimiter_;
    }
    writer.end_record(at, 0);
    writer.finish();
    return std::move(out.bytes);
  }

  void encode(const Batch& batch, std::span<const uint64_t> key_hashes,
              OutputChunk& out) const override {
    std::vector<ColumnText> columns = ColumnText::of(schema_, batch);
    if (weights_) columns.emplace_back(DataType{TypeId::BigInt}, batch.weights);
    const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
    const char delimiter = delimiter_;
    ChangeWriter writer(grouping_, batch.size, key_hashes, out);
    for (size_t row = 0; row < batch.size; ++row) {
      if (weights[row] == 0) continue;
      char* at = writer.begin_record(row);
      for (ColumnText& column : columns) {
        at = writer.reserve(at, kValueRoom);
        if (!column.is_null(row)) {
          at = write_value(writer, at, column, row);
        } else if (columns.size() == 1) {
          // An empty line is no record.
          at = std::copy_n("NULL", 4, at);
        }
        *at++ = delimiter;
      }
      at[-1] = '\n';
      writer.end_record(at, row, weights_ ? 1 : weights[row]);
    }
    writer.finish();
  }

 private:
  /// Enough for a scalar, quotes and a delimiter.
  static constexpr size_t kValueRoom = kMaxScalarTextSize + 3;

  char* write_value(ChangeWriter& writer, char* at, ColumnText& column, size_t row) const {
    if (column.type().is_text()) return write_string(writer, at, column.value<StringRef>(row));
    if (column.type().is_nested()) return write_string(writer, at, StringRef(column.json(row)));
    if (column.type().is_binary()) {
      const std::string_view bytes = column.value<StringRef>(row).view();
      at = writer.reserve(at, 2 * bytes.size() + kValueRoom);
      return quote_if_needed(at, write_hex(at, bytes));
    }
    char* end = column.write_scalar(at, row);
    return scalars_are_plain_ ? end : quote_if_needed(at, end);
  }

  /// For text without quotes or line breaks.
  char* quote_if_needed(char* begin, char* end) const {
    if (begin != end && std::find(begin, end, delimiter_) == end) return end;
    std::copy_backward(begin, end, end + 1);
    *begin = end[1] = '"';
    return end + 2;
  }

  char* write_string(ChangeWriter& writer, char* at, const StringRef& text) const {
    at = writer.reserve(at, text.size() + kValueRoom);
    const auto special = [separators = LineBreaksAnd{delimiter_}](auto bytes) {
      return separators(bytes) | (bytes == '"');
    };
    if (copy_if_plain(at, text, special) && !spells_csv_null(text.view())) return at + text.size();
    at = writer.reserve(at, 2 * text.size() + kValueRoom);
    *at++ = '"';
    for (const char c : text.view()) {
      if (c == '"') *at++ = c;
      *at++ = c;
    }
    *at++ = '"';
    return at;
  }

  Schema schema_;
  ChangeGrouping grouping_;
  char delimiter_;
  bool scalars_are_plain_;
  bool weights_;
  bool has_header_;
};

class CsvOutput final : public OutputFormat {
 public:
  explicit CsvOutput(CsvOutputOptions options) : options_(options) {}

  std::string check(const EncodeTarget& target) const override {
    return options_.weights ? std::string() : check_only_inserts(target, "`weights: false`");
  }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const override {
    return std::make_unique<CsvEncoder>(target, options_);
  }

 private:
  CsvOutputOptions options_;
};

}  // namespace

void register_csv_output(ConnectorRegistry& registry) {
  using Options = CsvOutputOptions;
  registry.add_output_format<CsvOutput>(
      with_packing(
          ConnectorSpec<Options>("csv", "Writes a line of delimited text for each change."))
          .optional("delimiter", &Options::delimiter, "What separates values.")
          .optional("weights", &Options::weights,
                    "End each row with its weight. Only an append-only view can do without.")
          .validate([](const Options& options, const OptionCheck& check) {
            if (options.delimiter == '"' || is_line_break(options.delimiter)) {
              check.fail("delimiter", "`delimiter` cannot be a quote or a line break");
            }
          })
          .example("Tabs, without weights", R"({"delimiter": "\t", "weights": false})"));
}

}  // namespace frun
