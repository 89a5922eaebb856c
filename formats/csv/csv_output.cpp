#include <algorithm>
#include <array>

#include "core/connector/change_writer.hpp"
#include "core/connector/column_text.hpp"
#include "core/connector/registry.hpp"
#include "core/sql/characters.hpp"
#include "formats/csv/csv.hpp"
#include "formats/csv/csv_options.hpp"

namespace frun {
namespace {

struct CsvOutputOptions : PackingOptions {
  char delimiter = ',';
  char quote = '"';
  std::optional<char> escape;
  std::optional<bool> headers;
  bool weights = true;
  bool spreadsheet = false;
};

/// Whether a spreadsheet could take a cell with this text for a formula.
bool starts_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
}

class CsvEncoder final : public Encoder {
 public:
  CsvEncoder(const EncodeTarget& target, const CsvOutputOptions& options)
      : schema_(target.schema),
        grouping_(options.grouping(target)),
        delimiter_(options.delimiter),
        quote_(options.quote),
        escape_(options.escape.value_or(options.quote)),
        spreadsheet_(options.spreadsheet),
        scalars_are_plain_(!spreadsheet_ && (quote_ == '"' || quote_ == '\'') &&
                           kCommonCsvDelimiters.find(delimiter_) != std::string_view::npos),
        weights_(options.weights && !target.final_contents),
        header_(spreadsheet_ ? kByteOrderMark : "") {
    const bool by_default = spreadsheet_ || target.final_contents;
    if (options.headers.value_or(by_default)) header_ += title_row();
    if (target.messages && options.headers.value_or(spreadsheet_)) grouping_.open = header_;
  }
  CsvEncoder(const CsvEncoder&) = delete;
  CsvEncoder& operator=(const CsvEncoder&) = delete;

  std::string header() const override { return header_; }
  std::string message_header() const { return std::string(grouping_.open); }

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
      writer.end_record(end_line(at), row, weights_ ? 1 : weights[row]);
    }
    writer.finish();
  }

 private:
  /// Enough for a scalar, quotes, an apostrophe and the end of a line.
  static constexpr size_t kValueRoom = kMaxScalarTextSize + 5;

  std::string title_row() const {
    std::vector<std::string> titles;
    for (const Field& field : schema_) titles.push_back(field.name);
    if (weights_) {
      std::string title = "weight";
      while (std::ranges::count(titles, title) != 0) title.insert(0, "_");
      titles.push_back(title);
    }
    OutputChunk out;
    const ChangeGrouping ungrouped;
    ChangeWriter writer(ungrouped, 1, {}, out);
    char* at = writer.begin_record(0);
    for (const std::string& title : titles) {
      at = write_string(writer, at, StringRef(title));
      *at++ = delimiter_;
    }
    writer.end_record(end_line(at), 0);
    writer.finish();
    return std::move(out.bytes);
  }

  /// Replaces the last delimiter.
  char* end_line(char* at) const {
    if (spreadsheet_) (at++)[-1] = '\r';
    at[-1] = '\n';
    return at;
  }

  char* write_value(ChangeWriter& writer, char* at, ColumnText& column, size_t row) const {
    if (column.type().is_text()) return write_string(writer, at, column.value<StringRef>(row));
    if (column.type().is_nested()) return write_string(writer, at, StringRef(column.json(row)));
    if (column.type().is_binary()) {
      const std::string_view bytes = column.value<StringRef>(row).view();
      at = writer.reserve(at, 2 * bytes.size() + kValueRoom);
      return quote_if_needed(writer, at, write_hex(at, bytes), false);
    }
    char* end = column.write_scalar(at, row);
    if (scalars_are_plain_) return end;
    const bool is_number = column.type().is_numeric() && is_ascii_digit(end[-1]);
    return quote_if_needed(writer, at, end, !is_number);
  }

  /// For text that has just been written, and holds no line break.
  char* quote_if_needed(ChangeWriter& writer, char* begin, char* end, bool may_be_formula) const {
    const std::string_view text(begin, end);
    const bool guards = spreadsheet_ && may_be_formula && starts_like_formula(text);
    const auto is_special = [&](char c) { return c == delimiter_ || c == quote_; };
    if (!text.empty() && !guards && std::ranges::none_of(text, is_special)) return end;
    thread_local std::string copy;
    return write_quoted(writer, begin, copy.assign(text), guards);
  }

  char* write_string(ChangeWriter& writer, char* at, const StringRef& text) const {
    if (spreadsheet_) {
      // Where the list separator is another, it would split an unquoted cell.
      const bool guards = starts_like_formula(text.view());
      if (guards || text.view().find_first_of(kCommonCsvDelimiters) != std::string_view::npos) {
        return write_quoted(writer, at, text.view(), guards);
      }
    }
    at = writer.reserve(at, text.size() + kValueRoom);
    const auto special = [separators = LineBreaksAnd{delimiter_},
                          quote = static_cast<int8_t>(quote_)](auto bytes) {
      return separators(bytes) | (bytes == quote);
    };
    if (copy_if_plain(at, text, special) && !spells_csv_null(text.view())) return at + text.size();
    return write_quoted(writer, at, text.view(), false);
  }

  /// With `guards`, an apostrophe comes first, which keeps a spreadsheet's cell text.
  char* write_quoted(ChangeWriter& writer, char* at, std::string_view text, bool guards) const {
    const char quote = quote_;
    const char escape = escape_;
    at = writer.reserve(at, text.size() + kValueRoom);
    *at++ = quote;
    if (guards) *at++ = '\'';
    ByteCursor specials(text, 0, QuoteOrEscape{quote, escape});
    size_t done = 0;
    for (size_t next = specials.next(); next != text.size(); next = specials.next()) {
      at = copy_part(text, std::exchange(done, next), next, at);
      *at++ = escape;
      at = writer.reserve(at, text.size() - next + kValueRoom);
    }
    at = copy_part(text, done, text.size(), at);
    *at++ = quote;
    return at;
  }

  Schema schema_;
  ChangeGrouping grouping_;
  char delimiter_;
  char quote_;
  char escape_;
  bool spreadsheet_;
  bool scalars_are_plain_;
  bool weights_;
  /// With the byte-order mark, if any.
  std::string header_;
};

class CsvOutput final : public OutputFormat {
 public:
  explicit CsvOutput(CsvOutputOptions options) : options_(options) {}

  std::string_view media_type() const override { return "text/csv; charset=utf-8"; }

  std::string check(const EncodeTarget& target) const override {
    return options_.weights ? std::string() : check_only_inserts(target, "`weights: false`");
  }

  std::string message_header(const EncodeTarget& target) const override {
    return CsvEncoder(target, options_).message_header();
  }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const override {
    return std::make_unique<CsvEncoder>(target, options_);
  }

 private:
  CsvOutputOptions options_;
};

void check_csv_output(const CsvOutputOptions& options, const OptionCheck& check) {
  if (options.delimiter == options.quote || is_line_break(options.delimiter)) {
    check.fail("delimiter", "`delimiter` cannot be a quote or a line break");
  }
  if (is_line_break(options.quote)) check.fail("quote", "`quote` cannot be a line break");
  if (options.escape && (options.escape == options.delimiter || is_line_break(*options.escape))) {
    check.fail("escape", "`escape` cannot be the delimiter or a line break");
  }
  if (options.spreadsheet && (options.quote != '"' || options.escape.value_or('"') != '"')) {
    check.fail("spreadsheet", "a spreadsheet reads only double quotes, which are doubled",
               "remove `quote` and `escape`");
  }
}

}  // namespace

void register_csv_output(ConnectorRegistry& registry) {
  using Options = CsvOutputOptions;
  registry.add_output_format<CsvOutput>(
      with_packing(
          ConnectorSpec<Options>("csv", "Writes a line of delimited text for each change."))
          .optional("delimiter", &Options::delimiter, "What separates values.")
          .optional("quote", &Options::quote,
                    "What surrounds a value that holds special characters.")
          .optional(
              "escape", &Options::escape,
              "Within quotes, comes before a quote and before itself. Unset, quotes are doubled.")
          .optional("headers", &Options::headers,
                    "Start the file, or each message, with the columns' names. Unset, that happens "
                    "with `spreadsheet`, and in a file with `--final`.")
          .optional("spreadsheet", &Options::spreadsheet,
                    "Write for Excel: a byte-order mark, CRLF, and an apostrophe before text that "
                    "starts like a formula.")
          .optional("weights", &Options::weights,
                    "End each row with its weight. Only an append-only view can do without.")
          .validate(check_csv_output)
          .example("Tabs, without weights", R"({"delimiter": "\t", "weights": false})"));
}

}  // namespace frun
