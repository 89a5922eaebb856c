#include "core/connector/registry.hpp"
#include "core/connector/text_input.hpp"
#include "formats/json/json.hpp"
#include "formats/json/json_decoder.hpp"
#include "formats/json/json_options.hpp"
#include "formats/json/json_scanner.hpp"

namespace frun {
namespace {

struct JsonInputOptions : JsonOptions {
  bool single_line = false;
};

class JsonFramer final : public TextFramer {
 public:
  JsonFramer(DecodeTarget target, const JsonInputOptions& options)
      : target_(std::move(target)),
        columns_(target_.schema),
        single_line_(options.single_line),
        form_(options.update_format),
        scanner_(single_line_) {}

  void observe_message(std::string_view bytes) override {
    if (!form_) cut_text(without_byte_order_mark(bytes), true, kNoLimit);
  }

  std::shared_ptr<const Decoder> decoder() override {
    if (!decoder_) decoder_ = make_json_decoder(target_, form_, single_line_);
    return decoder_;
  }

  /// The form of a stream that starts with `head`, if that shows it.
  std::optional<JsonForm> form_of(std::string_view head) {
    cut_text(without_byte_order_mark(head), false, kNoLimit);
    return form_;
  }

 private:
  Cut cut_text(std::string_view text, bool at_end, size_t max_records) override {
    size_t at = 0;
    size_t records = 0;
    bool may_leap = max_records == kNoLimit;
    while ((at = skip_json_separators(text, at)) < text.size() && records < max_records) {
      if (may_leap && form_) {
        may_leap = false;
        if (const size_t start =
                at_end ? text.size() : last_sure_json_start(text, std::max(at, searched_))) {
          at = start;
          ++records;
          scanner_ = JsonScanner(single_line_);
          continue;
        }
      }
      const auto extent = scanner_.scan(text.substr(at), at_end);
      if (!extent) break;
      if (!form_ && extent->fault == JsonScanner::Fault::None)
        settle_form(text.substr(at, extent->size));
      at += extent->size;
      ++records;
    }
    searched_ = text.size() - at;
    return records == 0 ? Cut{.skip = at} : Cut{.size = at, .records = records};
  }

  /// A record of no form is rejected in the same words under either, so it settles nothing.
  void settle_form(std::string_view record) {
    std::string padded(record);
    padded.append(kChunkPadding, ' ');
    form_ = JsonParser(columns_).parse({padded.data(), record.size()}).form;
    if (form_) decoder_.reset();
  }

  DecodeTarget target_;
  ColumnMatcher columns_;
  bool single_line_;
  std::optional<JsonForm> form_;
  JsonScanner scanner_;
  /// So many of the bytes left over need no second search for a sure start.
  size_t searched_ = 0;
  std::shared_ptr<const Decoder> decoder_;
};

class JsonInput final : public InputFormat {
 public:
  explicit JsonInput(JsonInputOptions options) : options_(options) {}

  void preview(const Schema& schema, std::string_view head) override {
    options_.update_format = JsonFramer({.schema = schema}, options_).form_of(head);
  }

  bool awaits_preview() const override { return !options_.update_format; }

  bool can_delete() const override { return options_.update_format != JsonForm::Plain; }

  std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const override {
    return std::make_unique<JsonFramer>(target, options_);
  }

 private:
  JsonInputOptions options_;
};

}  // namespace

void register_json_input(ConnectorRegistry& registry) {
  registry.add_input_format<JsonInput>(
      json_spec<JsonInputOptions>("Reads JSON objects, one after another or in arrays.",
                                  "the first record settles it.",
                                  "Records come in arrays. They are recognised without this too.")
          .choice("lines", &JsonInputOptions::single_line, "How many lines a record may span.",
                  {{"multiple", false}, {"single", true}})
          .example("Plain objects, one a line", R"({"update_format": "raw", "lines": "single"})"));
}

}  // namespace frun
