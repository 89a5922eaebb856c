#include <fmt/core.h>

#include "core/connector/registry.hpp"
#include "core/connector/text_input.hpp"
#include "formats/csv/csv.hpp"
#include "formats/csv/csv_decoder.hpp"

namespace frun {
namespace {

class CsvFramer final : public TextFramer {
 public:
  CsvFramer(DecodeTarget target, const CsvInputOptions& options)
      : target_(std::move(target)), options_(options) {}

  void observe_message(std::string_view bytes) override {
    if (!decoder_) read_start(without_byte_order_mark(bytes), true);
  }

  std::shared_ptr<const Decoder> decoder() override {
    if (decoder_) return decoder_;
    return make_csv_decoder(target_, settle_csv_layout(options_, target_.schema, {}));
  }

 private:
  /// How far a stream without a convincing header is watched for a late one.
  static constexpr size_t kMaxTitleRows = 10;

  Cut cut_text(std::string_view text, bool at_end, size_t max_records) override {
    Cut cut;
    if (!decoder_) cut.skip = read_start(text, at_end);
    if (!decoder_) return cut;
    cut.skip = skip_line_breaks(text, cut.skip);
    text.remove_prefix(cut.skip);
    size_t& at = cut.size;
    while (cut.records < max_records) {
      if (max_records == kNoLimit && rows_to_examine_ == 0) {
        if (at_end) return {cut.skip, text.size()};
        if (!scanner_.is_midway()) at = skip_regular_csv(options_, text, at);
      }
      if ((at = skip_line_breaks(text, at)) == text.size()) break;
      const std::optional<size_t> size = scanner_.scan(options_, text.substr(at), at_end);
      if (!size) break;
      if (text[at] != options_.comment) {
        ++cut.records;
        examine(text.substr(at, *size));
      }
      at = skip_line_breaks(text, at + *size);
    }
    return cut;
  }

  void examine(std::string_view record) {
    if (rows_to_examine_ == 0) return;
    --rows_to_examine_;
    refuse_late_csv_header(options_, target_.schema, record);
  }

  /// Makes the decoder once the first record is whole. Returns the bytes before the first row.
  size_t read_start(std::string_view text, bool at_end) {
    for (size_t at = 0;;) {
      if ((at = skip_line_breaks(text, at)) == text.size()) return at;
      const std::optional<size_t> size = scanner_.scan(options_, text.substr(at), at_end);
      if (!size) return at;
      const std::string_view record = text.substr(at, *size);
      if (record[0] == options_.comment) {
        at += record.size();
      } else if (!has_delimiter_) {
        // Quotes may fall differently under it, so the record is scanned again.
        options_.delimiter = choose_csv_delimiter(options_, target_.schema, record);
        has_delimiter_ = true;
      } else {
        CsvLayout layout = settle_csv_layout(options_, target_.schema, record);
        at += layout.header.size();
        options_ = layout.options;
        if (layout.named_columns < 2) rows_to_examine_ = kMaxTitleRows;
        decoder_ = make_csv_decoder(target_, std::move(layout));
        return at;
      }
    }
  }

  DecodeTarget target_;
  CsvInputOptions options_;
  bool has_delimiter_ = false;
  size_t rows_to_examine_ = 0;
  CsvScanner scanner_;
  std::shared_ptr<const Decoder> decoder_;
};

class CsvInput final : public InputFormat {
 public:
  explicit CsvInput(const CsvInputOptions& options) : options_(options) {}

  bool can_delete() const override { return options_.weights; }

  std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const override {
    return std::make_unique<CsvFramer>(target, options_);
  }

 private:
  CsvInputOptions options_;
};

void complete_csv_dialect(CsvInputOptions& options, const OptionCheck& check) {
  using Trim = CsvInputOptions::Trim;
  options.delimiter = options.given_delimiter.value_or(',');
  options.trim = options.given_trim == Trim::Fields || options.given_trim == Trim::All;
  // A quote that escapes itself is the doubled quote.
  if (options.escape == options.quote) {
    options.escape.reset();
    options.double_quote = true;
  }
  std::string taken = "\r\n";
  const auto claim = [&](std::string_view name, std::optional<char> c) {
    if (c && taken.find(*c) != std::string::npos) {
      check.fail(name, fmt::format("`{}` is a line break, or has another meaning already", name),
                 "`delimiter`, `quote`, `escape` and `comment` must all differ");
    }
    if (c) taken += *c;
  };
  if (options.quoting) {
    claim("quote", options.quote);
    claim("escape", options.escape);
  }
  claim("delimiter", options.delimiter);
  claim("comment", options.comment);
}

}  // namespace

void register_csv_input(ConnectorRegistry& registry) {
  using Options = CsvInputOptions;
  using Trim = Options::Trim;
  registry.add_input_format<CsvInput>(
      ConnectorSpec<Options>("csv", "Reads delimited text.")
          .optional(
              "delimiter", &Options::given_delimiter,
              "What separates values. Unset, the comma, semicolon, tab or bar that the header "
              "uses, else a comma.")
          .optional("headers", &Options::headers,
                    "The first row is a header. Unset, it is one if it names the table's columns.")
          .optional("quote", &Options::quote,
                    "What surrounds a value that holds special characters.")
          .optional("escape", &Options::escape, "Within quotes, makes the next character plain.")
          .optional("double_quote", &Options::double_quote,
                    "Within quotes, two quotes stand for one.")
          .optional("quoting", &Options::quoting,
                    "Whether `quote` and `escape` are special at all.")
          .optional("comment", &Options::comment, "Lines that start with this are skipped.")
          .optional("flexible", &Options::flexible,
                    "A row may leave out its last values. Unset, it may, unless it is a lone text "
                    "such as a title.")
          .choice("trim", &Options::given_trim,
                  "`fields` and `all` drop the space around values. Unset, that happens if the "
                  "header has a space after each delimiter.",
                  {{"none", Trim::None},
                   {"headers", Trim::Headers},
                   {"fields", Trim::Fields},
                   {"all", Trim::All}})
          .optional("weights", &Options::weights,
                    "Each row ends with its weight: positive inserts, and negative deletes.")
          .validate(complete_csv_dialect)
          .example("Semicolons, with comments", R"({"delimiter": ";", "comment": "#"})"));
}

}  // namespace frun
