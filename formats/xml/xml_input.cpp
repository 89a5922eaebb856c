#include <fmt/core.h>

#include <stdexcept>

#include "core/connector/fields.hpp"
#include "core/connector/registry.hpp"
#include "core/connector/text_input.hpp"
#include "formats/xml/xml.hpp"
#include "formats/xml/xml_decoder.hpp"
#include "formats/xml/xml_inference.hpp"

namespace frun {
namespace {

/// Cuts where markup ends, outside any record. A decoder finds the records again, from where its
/// chunk starts.
class XmlFramer final : public TextFramer {
 public:
  explicit XmlFramer(std::shared_ptr<const XmlTable> table)
      : table_(std::move(table)), scanner_(table_->layout.scanner()) {}

  std::string save() const override { return TextFramer::save() + pack_fields(last_); }
  void restore(std::string_view state) override {
    TextFramer::restore(state);
    last_ = unpack_fields<LastCut>(state.substr(1));
    scanner_ = table_->layout.scanner(last_.end);
  }

  std::shared_ptr<const Decoder> decoder() override {
    return make_xml_decoder(table_, last_.start, last_.ending);
  }

 private:
  struct LastCut {
    XmlPlace start;
    XmlPlace end;
    XmlScanner::Ending ending = XmlScanner::Ending::AtCut;

    static auto fields(auto& self) { return std::tie(self.start, self.end, self.ending); }
  };

  Cut cut_text(std::string_view text, bool at_end, size_t max_records) override {
    using Ending = XmlScanner::Ending;
    const Ending ending = at_end ? Ending::Ends : Ending::GoesOn;
    std::string_view rest = text;
    Cut cut;
    for (; cut.records < max_records || rest.empty(); ++cut.records) {
      const std::optional<XmlUnit> unit = scanner_.next(rest, ending);
      if (!unit) break;
      if (unit->is_fatal) throw RunError(unit->fault);
    }
    cut.records = std::min(cut.records, max_records);
    cut.size = text.size() - rest.size();
    if (cut.size != 0) {
      last_ = {std::move(last_.end), scanner_.place(),
               at_end && rest.empty() ? Ending::Ends : Ending::AtCut};
    }
    return cut;
  }

  std::shared_ptr<const XmlTable> table_;
  XmlScanner scanner_;
  LastCut last_;
};

class XmlInput final : public InputFormat {
 public:
  explicit XmlInput(XmlOptions options) : options_(std::move(options)) {}

  std::string check(const Schema& schema) const override {
    return Mapping::check(options_, schema);
  }
  std::optional<std::string> text_encoding() const override { return options_.encoding; }
  bool can_delete() const override { return false; }

  std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const override {
    return std::make_unique<XmlFramer>(std::make_shared<XmlTable>(options_, target));
  }

  InferredTable infer(const Sample& sample) const override {
    return infer_xml_table(options_, sample);
  }

 private:
  XmlOptions options_;
};

void read_record_path(XmlOptions& options, const ConfigNode& node) {
  try {
    options.record_path.emplace(node.as_string());
  } catch (const std::invalid_argument& error) {
    throw DiagnosticError(node.span, error.what());
  }
}

void read_xml_namespaces(XmlOptions& options, const ConfigNode& node) {
  for (const ConfigEntry& entry : node.as_map()) {
    if (entry.key.empty() || xml_local_name(leading_xml_name(entry.key)) != entry.key) {
      throw DiagnosticError(entry.key_span, "a prefix is a name without a colon");
    }
    if (entry.value.as_string().empty()) entry.value.fail("the URI of a namespace");
    if (!options.prefixes.emplace(entry.value.as_string(), entry.key).second) {
      throw DiagnosticError(entry.value.span, "this namespace has a prefix already");
    }
  }
}

void check_column_xpaths(XmlOptions& options, const OptionCheck& check) {
  for (const ColumnRule& rule : options.columns) {
    try {
      if (rule.path) compile_xpath(*rule.path);
    } catch (const std::invalid_argument& error) {
      check.fail("columns", fmt::format("the path of \"{}\": {}", rule.target, error.what()));
    }
  }
}

}  // namespace

void register_xml_input(ConnectorRegistry& registry) {
  ConnectorSpec<XmlOptions> spec("xml", "Reads elements of XML documents as rows.");
  spec.custom("record_path", "string",
              "The XPath of the elements that are records. Unset, each document's root.",
              read_record_path)
      .custom("namespaces", "map of strings",
              "Prefixes for paths, each with its URI. Other names are as the document writes them.",
              read_xml_namespaces);
  declare_encoding(declare_mapping(spec, PathSyntax::XPath))
      .validate(check_column_xpaths)
      .example(
          "Each entry of an Atom feed",
          R"({"record_path": "/feed/entry", "columns": [{"target": "url", "path": "link/@href"}]})");
  registry.add_input_format<XmlInput>(spec);
}

}  // namespace frun
