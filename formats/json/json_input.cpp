#include "core/connector/registry.hpp"
#include "core/connector/text_input.hpp"
#include "formats/json/json.hpp"
#include "formats/json/json_decoder.hpp"
#include "formats/json/json_inference.hpp"
#include "formats/json/json_options.hpp"
#include "formats/json/json_scanner.hpp"

namespace frun {
namespace {

struct JsonInputOptions : JsonOptions, MappingOptions {
  bool single_line = false;
};

class JsonFramer final : public TextFramer {
 public:
  JsonFramer(const DecodeTarget& target, const JsonInputOptions& options)
      : mapping_(options, target.schema),
        target_(mapping_.applied_to(target)),
        columns_(target_.schema),
        flavor_(options.json_flavor != nullptr ? *options.json_flavor : JsonFlavor()),
        single_line_(options.single_line),
        form_(options.update_format),
        scanner_(single_line_) {}

  void observe_message(std::string_view bytes) override {
    if (!form_) cut_text(without_byte_order_mark(bytes), true, kNoLimit);
  }

  std::shared_ptr<const Decoder> decoder() override {
    if (!decoder_) {
      decoder_ = make_json_decoder({target_, columns_, mapping_, form_, flavor_, single_line_});
    }
    return decoder_;
  }

  std::string save() const override {
    return TextFramer::save() + (form_ == JsonForm::Plain      ? "p"
                                 : form_ == JsonForm::Envelope ? "e"
                                                               : "");
  }

  void restore(std::string_view state) override {
    TextFramer::restore(state);
    const std::optional<JsonForm> known = form_;
    if (state.ends_with('p')) form_ = JsonForm::Plain;
    if (state.ends_with('e')) form_ = JsonForm::Envelope;
    if (form_ != known) decoder_.reset();
    scanner_ = JsonScanner(single_line_);
    searched_ = 0;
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
    JsonFields fields(mapping_, target_.schema.size());
    form_ = JsonParser(columns_, fields).parse({padded.data(), record.size()}).form;
    if (form_) decoder_.reset();
  }

  Mapping mapping_;
  DecodeTarget target_;
  ColumnMatcher columns_;
  JsonFlavor flavor_;
  bool single_line_;
  std::optional<JsonForm> form_;
  JsonScanner scanner_;
  /// So many of the bytes left over need no second search for a sure start.
  size_t searched_ = 0;
  std::shared_ptr<const Decoder> decoder_;
};

class JsonInput final : public InputFormat {
 public:
  explicit JsonInput(JsonInputOptions options) : options_(std::move(options)) {}

  std::string check(const Schema& schema) const override {
    return Mapping::check(options_, schema);
  }

  std::optional<std::string> text_encoding() const override { return options_.encoding; }

  void preview(const Schema& schema, std::string_view head) override {
    options_.update_format = JsonFramer({.schema = schema}, options_).form_of(head);
  }

  bool awaits_preview() const override { return !options_.update_format; }

  bool can_delete() const override { return options_.update_format != JsonForm::Plain; }

  bool needs_history() const override { return options_.update_format == JsonForm::Debezium; }

  InferredTable infer(const Sample& sample) const override { return infer_json(sample); }

  std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const override {
    return std::make_unique<JsonFramer>(target, options_);
  }

 private:
  JsonInputOptions options_;
};

}  // namespace

void register_json_input(ConnectorRegistry& registry) {
  auto spec =
      json_spec<JsonInputOptions>("Reads JSON objects, one after another or in arrays.", false,
                                  "Records come in arrays. They are recognised without this too.");
  registry.add_input_format<JsonInput>(
      declare_truncate(declare_encoding(declare_mapping(spec, PathSyntax::JsonPath)))
          .choice("lines", &JsonInputOptions::single_line, "How many lines a record may span.",
                  {{"multiple", false}, {"single", true}})
          .example("Plain objects, one a line", R"({"update_format": "raw", "lines": "single"})"));
}

}  // namespace frun
