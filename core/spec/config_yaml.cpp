#include "core/spec/config_yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "core/spec/scalar_text.hpp"

namespace frun {
namespace {

constexpr std::string_view kMergeKey = "<<";

/// Replaces the entry `<<` by the entries of its maps that `map` does not have itself.
void expand_merge_key(ConfigNode& map) {
  const auto merge = std::ranges::find(map.entries, kMergeKey, &ConfigEntry::key);
  if (merge == map.entries.end()) return;
  ConfigNode value = std::move(merge->value);
  map.entries.erase(merge);
  std::unordered_set<std::string> keys;
  for (const ConfigEntry& entry : map.entries) keys.insert(entry.key);
  for (ConfigNode& other : value.is_list() ? std::span(value.items) : std::span(&value, 1)) {
    if (!other.is_map()) other.fail("a map to merge");
    for (ConfigEntry& entry : other.entries) {
      if (keys.insert(entry.key).second) map.entries.push_back(std::move(entry));
    }
  }
}

Span span_at_mark(const SourceText::Ptr& source, const YAML::Mark& mark) {
  const size_t size = source->text().size();
  const auto at = static_cast<uint32_t>(mark.pos < 0 ? size : std::min<size_t>(mark.pos, size));
  return {source, at, at};
}

class YamlConfigHandler final : public YAML::EventHandler {
 public:
  YamlConfigHandler(const SourceText::Ptr& source, Diagnostics& diagnostics)
      : source_(source), builder_(diagnostics) {}

  ConfigNode take_root() { return builder_.take_root(); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({.span = span_at_mark(source_, mark)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Span span = span_at_mark(source_, mark);
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) throw DiagnosticError(span, "an alias refers to its own parent");
    charge_copy(found->second, open_anchors_.size(), span);
    builder_.add(found->second);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Span span = start_node(mark, tag);
    span.begin = after_properties(span.begin);
    const auto size = written_scalar_size(source_->text().substr(span.begin), value);
    if (!size) throw DiagnosticError(span, "invalid YAML: this string has no closing quote");
    span.end = span.begin + *size;
    add({.kind = ConfigNode::Kind::Scalar, .text = value, .span = std::move(span)}, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(ConfigNode::Kind::List, start_node(mark, tag), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(ConfigNode::Kind::Map, start_node(mark, tag), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  /// yaml-cpp gives the tag "?" or "!" to a node that was written without one.
  Span start_node(const YAML::Mark& mark, std::string_view tag) const {
    Span span = span_at_mark(source_, mark);
    if (tag.size() > 1 && tag != "tag:yaml.org,2002:str") {
      throw DiagnosticError(span, "YAML tags are not supported",
                            "put a value that starts with \"!\" in quotes");
    }
    return span;
  }

  /// Skips the anchor and the tag before a scalar, and comments after them.
  uint32_t after_properties(size_t at) const {
    const std::string_view text = source_->text();
    while (at < text.size() && (text[at] == '&' || text[at] == '!' || text[at] == '#')) {
      at =
          text.find_first_not_of(" \t\n", text.find_first_of(text[at] == '#' ? "\n" : " \t\n", at));
    }
    return static_cast<uint32_t>(std::min(at, text.size()));
  }

  void open(ConfigNode::Kind kind, Span span, YAML::anchor_t anchor) {
    builder_.open(kind, std::move(span));
    open_anchors_.push_back(anchor);
  }

  void close() {
    ConfigNode node = builder_.close();
    expand_merge_key(node);
    const YAML::anchor_t anchor = open_anchors_.back();
    open_anchors_.pop_back();
    add(std::move(node), anchor);
  }

  void add(ConfigNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge_copy(node, open_anchors_.size(), node.span);
      anchored_[anchor] = node;
    }
    builder_.add(std::move(node));
  }

  /// Refuses a copy of `node`, to stand `depth` levels down, that passes a limit.
  void charge_copy(const ConfigNode& node, size_t depth, const Span& at) {
    if (node.is_list() || node.is_map()) check_config_depth(depth, at);
    copied_bytes_ += sizeof(ConfigEntry) + node.text.size();
    if (copied_bytes_ > kMaxAliasBytes) {
      throw DiagnosticError(
          at, fmt::format("YAML aliases expand to more than {} MiB", kMaxAliasBytes >> 20));
    }
    for (const ConfigNode& item : node.items) charge_copy(item, depth + 1, at);
    for (const ConfigEntry& entry : node.entries) {
      copied_bytes_ += entry.key.size();
      charge_copy(entry.value, depth + 1, at);
    }
  }

  const SourceText::Ptr& source_;
  ConfigBuilder builder_;
  std::vector<YAML::anchor_t> open_anchors_;
  std::unordered_map<YAML::anchor_t, ConfigNode> anchored_;
  size_t copied_bytes_ = 0;
};

/// yaml-cpp scans a whole flow collection before its first event, so the limit on depth would come
/// late. The margin is for unmatched brackets inside strings.
void refuse_runaway_brackets(const SourceText::Ptr& source) {
  constexpr size_t kMargin = 10'000;
  const std::string_view text = source->text();
  size_t open = 0;
  for (uint32_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[' || text[at] == '{') ++open;
    if ((text[at] == ']' || text[at] == '}') && open > 0) --open;
    if (open > kMargin) check_config_depth(open, {source, at, at});
  }
}

std::string yaml_syntax_hint(const Span& span, std::string_view reason) {
  const std::string_view line = span.source->locate(span.begin).line_text;
  if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    return "indent with spaces, not tabs";
  }
  if (span.source->text().starts_with("```")) return "remove the lines of ``` around the spec";
  if (span.source->text().find(":\u00A0") != std::string_view::npos) {
    return "a no-break space follows a colon; replace it by a plain space";
  }
  if (reason.ends_with("flow not found") || reason == YAML::ErrorMsg::FLOW_END) {
    const bool has_reference = line.find("${") != std::string_view::npos;
    return has_reference ? "inside { } or [ ], put a value with ${...} in quotes"
                         : "look for a missing comma or bracket, here or above";
  }
  if (reason == YAML::ErrorMsg::MAP_VALUE) {
    return "check the indentation, and put a value that holds \": \" in quotes";
  }
  if (reason == YAML::ErrorMsg::END_OF_MAP || reason == YAML::ErrorMsg::END_OF_SEQ) {
    return "check the indentation";
  }
  return {};
}

}  // namespace

ConfigNode parse_yaml_config(const SourceText::Ptr& source, Diagnostics& diagnostics) {
  refuse_runaway_brackets(source);
  std::istringstream stream{std::string(source->text())};
  try {
    YAML::Parser parser(stream);
    YamlConfigHandler first(source, diagnostics);
    parser.HandleNextDocument(first);
    YamlConfigHandler second(source, diagnostics);
    parser.HandleNextDocument(second);
    if (const ConfigNode surplus = second.take_root(); !surplus.is_null() || parser) {
      throw DiagnosticError(surplus.span, "a spec is one YAML document, but another starts here",
                            "remove the \"---\" above, or check the indentation");
    }
    return first.take_root();
  } catch (const YAML::Exception& error) {
    const Span span = span_at_mark(source, error.mark);
    throw DiagnosticError(span, "invalid YAML: " + error.msg, yaml_syntax_hint(span, error.msg));
  }
}

}  // namespace frun
