#include <fmt/core.h>

#include <mutex>

#include "core/connector/registry.hpp"
#include "core/connector/text_input.hpp"
#include "formats/csv/csv.hpp"
#include "formats/csv/csv_decoder.hpp"
#include "formats/csv/csv_inference.hpp"

namespace frun {
namespace {

class CsvFramer final : public TextFramer {
 public:
  CsvFramer(std::shared_ptr<const CsvReading> reading, Warn warn)
      : reading_(std::move(reading)), warn_(std::move(warn)) {}

  void observe_message(std::string_view bytes) override {
    if (!decoder_) read_start(without_byte_order_mark(bytes), true);
  }

  std::shared_ptr<const Decoder> decoder() override {
    if (decoder_) return decoder_;
    return make_csv_decoder(reading_, make_csv_layout(*reading_, reading_->options.delimiter, {}));
  }

  /// Once the layout is settled, it adds the rows to examine, the delimiter and the header.
  std::string save() const override {
    if (!decoder_) return TextFramer::save();
    return TextFramer::save() + static_cast<char>(rows_to_examine_) + dialect_.delimiter + header_;
  }

  void restore(std::string_view state) override {
    constexpr size_t kHeaderStart = 3;
    TextFramer::restore(state);
    decoder_.reset();
    scanner_ = {};
    next_try_ = 0;
    if (state.size() < kHeaderStart) return;
    settle(make_csv_layout(*reading_, state[2], state.substr(kHeaderStart)));
    rows_to_examine_ = static_cast<uint8_t>(state[1]);
  }

 private:
  Cut cut_text(std::string_view text, bool at_end, size_t max_records) override {
    return guard_last_line(text, at_end, cut_rows(text, at_end, max_records));
  }

  Cut cut_rows(std::string_view text, bool at_end, size_t max_records) {
    Cut cut;
    if (!decoder_) cut.skip = read_start(text, at_end);
    if (!decoder_) return cut;
    cut.skip = skip_line_breaks(text, cut.skip);
    text.remove_prefix(cut.skip);
    size_t& at = cut.size;
    while (cut.records < max_records) {
      if (max_records == kNoLimit && rows_to_examine_ == 0) {
        if (at_end) return {cut.skip, text.size()};
        if (!scanner_.is_midway()) at = skip_regular_csv(dialect_, text, at);
      }
      if ((at = skip_line_breaks(text, at)) == text.size()) break;
      const std::optional<size_t> size = scanner_.scan(dialect_, text.substr(at), at_end);
      if (!size) break;
      if (text[at] != dialect_.comment) {
        ++cut.records;
        examine(text.substr(at, *size));
      }
      at = skip_line_breaks(text, at + *size);
    }
    return cut;
  }

  void examine(std::string_view record) {
    if (rows_to_examine_ == 0) return;
    const bool is_first = rows_to_examine_-- == kMaxCsvTitleRows && header_.empty();
    refuse_late_csv_header(*reading_, record);
    if (is_first) refuse_doubtful_csv_header(*reading_, record);
  }

  /// Makes the decoder once the layout shows. Returns the bytes before the first row.
  size_t read_start(std::string_view text, bool at_end) {
    // Each try starts over, so those on a long text are spaced out.
    constexpr size_t kShortText = size_t{1} << 20;
    if (!at_end && text.size() < next_try_) return 0;
    if (text.size() > kShortText) next_try_ = text.size() + text.size() / 2;
    const std::optional<size_t> skipped = skip_csv_lines(text, reading_->options.skip_rows, at_end);
    if (!skipped) return 0;
    std::optional<CsvStart> start =
        find_csv_start(*reading_, text.substr(*skipped), at_end, reading_->options.headers == true);
    if (!start) return at_end ? text.size() : 0;
    if (start->layout.named_columns < 2) rows_to_examine_ = kMaxCsvTitleRows;
    if (const std::string misfit = describe_csv_misfit(*reading_, start->layout); !misfit.empty()) {
      warn_(misfit);
    }
    settle(std::move(start->layout));
    return *skipped + start->size;
  }

  void settle(CsvLayout layout) {
    dialect_ = layout.dialect;
    header_ = layout.header;
    decoder_ = make_csv_decoder(reading_, std::move(layout));
  }

  std::shared_ptr<const CsvReading> reading_;
  Warn warn_;
  size_t next_try_ = 0;
  CsvDialect dialect_;
  std::string header_;
  /// A stream without a convincing header is watched for a late one.
  size_t rows_to_examine_ = 0;
  CsvScanner scanner_;
  std::shared_ptr<const Decoder> decoder_;
};

class CsvInput final : public InputFormat {
 public:
  explicit CsvInput(CsvInputOptions options) : options_(std::move(options)) {}

  std::string check(const Schema& schema) const override {
    return Mapping::check(options_, schema);
  }

  std::optional<std::string> text_encoding() const override { return options_.encoding; }

  bool can_delete() const override { return options_.weights; }

  void attach(const FormatContext& context) override {
    // A glob's files are mostly alike.
    warn_ = [warn = context.warn, once = std::make_shared<std::once_flag>()](
                std::string_view text) { std::call_once(*once, warn, text); };
  }

  std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const override {
    return std::make_unique<CsvFramer>(std::make_shared<CsvReading>(target, options_), warn_);
  }

  InferredTable infer(const Sample& sample) const override { return infer_csv(options_, sample); }

 private:
  CsvInputOptions options_;
  Warn warn_ = FormatContext().warn;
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
  if (std::ranges::any_of(options.columns,
                          [](const ColumnRule& rule) { return rule.source.has_value(); })) {
    if (options.headers == false) {
      check.fail("headers", "a column's `source` is a title, so it needs a header", "use `index`");
    }
    options.headers = true;
  }
}

}  // namespace

void register_csv_input(ConnectorRegistry& registry) {
  using Options = CsvInputOptions;
  using Trim = Options::Trim;
  ConnectorSpec<Options> spec("csv", "Reads delimited text.");
  spec.optional("delimiter", &Options::given_delimiter,
                "What separates values. Unset, the comma, semicolon, tab or bar that the header "
                "uses, else a comma.")
      .optional("headers", &Options::headers,
                "The first row is a header. Unset, it is one if it names the table's columns.")
      .optional("skip_rows", &Options::skip_rows,
                "How many lines to skip at the start of each file or message.")
      .optional("skip_empty_rows", &Options::skip_empty_rows,
                "Skip a row of only delimiters, which otherwise is one of NULLs. Unset, that "
                "happens under a header.")
      .optional("null_values", &Options::null_values,
                "What stands for NULL, even in quotes. Unset, `NULL` and `null` without quotes.")
      .optional("quote", &Options::quote, "What surrounds a value that holds special characters.")
      .optional("escape", &Options::escape, "Within quotes, makes the next character plain.")
      .optional("double_quote", &Options::double_quote, "Within quotes, two quotes stand for one.")
      .optional("quoting", &Options::quoting, "Whether `quote` and `escape` are special at all.")
      .optional("comment", &Options::comment, "Lines that start with this are skipped.")
      .optional("flexible", &Options::flexible,
                "A row may leave out its last values. Unset, it may, unless it is a lone text "
                "such as a title, or seems cut off.")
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
      .example("Semicolons, with comments", R"({"delimiter": ";", "comment": "#"})")
      .example(
          "A European export",
          R"({"decimal_separator": ",", "date_format": "dd.MM.yyyy", "encoding": "windows-1252"})");
  registry.add_input_format<CsvInput>(declare_encoding(declare_mapping(spec, PathSyntax::None)));
}

}  // namespace frun
