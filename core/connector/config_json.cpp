#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>

#include "core/connector/config.hpp"

namespace frun {
namespace {

/// RapidJSON's SAX handler. It gives no positions, so a token is taken to run from the first
/// byte after the last token and its separators to where the stream stands.
class JsonConfigHandler
    : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonConfigHandler> {
 public:
  JsonConfigHandler(std::string_view text, const SourceText::Ptr& source,
                    const rapidjson::MemoryStream& stream, ConfigBuilder& builder)
      : text_(text), source_(source), stream_(stream), builder_(builder) {}

  // NOLINTBEGIN(readability-identifier-naming)
  bool Null() { return add({.span = token()}); }
  bool Bool(bool value) { return scalar(value ? "true" : "false"); }
  /// Also takes keys and numbers.
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return scalar({text, size});
  }
  bool StartObject() { return open(ConfigNode::Kind::Map); }
  bool StartArray() { return open(ConfigNode::Kind::List); }
  bool EndObject(rapidjson::SizeType /*size*/) { return close(); }
  bool EndArray(rapidjson::SizeType /*size*/) { return close(); }
  // NOLINTEND(readability-identifier-naming)

 private:
  Span token() {
    const size_t begin = text_.find_first_not_of(" \t\r\n,:", last_end_);
    last_end_ = stream_.Tell();
    return {source_, static_cast<uint32_t>(begin), static_cast<uint32_t>(last_end_)};
  }
  bool add(ConfigNode node) {
    builder_.add(std::move(node));
    return true;
  }
  bool scalar(std::string text) {
    return add({.kind = ConfigNode::Kind::Scalar, .text = std::move(text), .span = token()});
  }
  bool open(ConfigNode::Kind kind) {
    builder_.open(kind, token());
    return true;
  }
  bool close() {
    last_end_ = stream_.Tell();
    return add(builder_.close());
  }

  std::string_view text_;
  const SourceText::Ptr& source_;
  const rapidjson::MemoryStream& stream_;
  ConfigBuilder& builder_;
  size_t last_end_ = 0;
};

std::string json_syntax_hint(std::string_view text, size_t offset) {
  if (offset >= text.size()) return "the text ends too early: close every string, list and map";
  const char found = text[offset];
  if (found == '\'') return "JSON strings take double quotes";
  if (found == '`') return "remove the lines of ``` around the text";
  if (found == '/' || found == '#') return "JSON has no comments";
  const size_t before = text.substr(0, offset).find_last_not_of(" \t\r\n");
  if ((found == '}' || found == ']') && before != std::string_view::npos && text[before] == ',') {
    return "remove the comma before this";
  }
  return {};
}

}  // namespace

ConfigNode parse_json_config(std::string_view text, const SourceText::Ptr& source,
                             Diagnostics& diagnostics) {
  ConfigBuilder builder(diagnostics);
  rapidjson::MemoryStream stream(text.data(), text.size());
  JsonConfigHandler handler(text, source, stream, builder);
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, handler);
  if (!result.IsError()) return builder.take_root();

  std::string reason = rapidjson::GetParseError_En(result.Code());
  reason.front() = static_cast<char>(reason.front() | 0x20);
  if (reason.ends_with('.')) reason.pop_back();
  const auto offset = static_cast<uint32_t>(std::min(result.Offset(), text.size()));
  throw DiagnosticError({source, offset, offset}, "invalid JSON: " + reason,
                        json_syntax_hint(text, offset));
}

ConfigNode parse_json_config(std::string text) {
  const SourceText::Ptr source = SourceText::file("<json>", std::move(text));
  Diagnostics diagnostics;
  ConfigNode root = parse_json_config(source->text(), source, diagnostics);
  if (!diagnostics.empty()) throw DiagnosticError(std::move(diagnostics));
  return root;
}

}  // namespace frun
