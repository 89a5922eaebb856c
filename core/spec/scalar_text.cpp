#include "core/spec/scalar_text.hpp"

#include <algorithm>
#include <charconv>

#include "core/sql/characters.hpp"

namespace frun {
namespace {

bool is_scalar_space(uint32_t c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

/// Walks a scalar as it was written, one character of its value at a time.
class WrittenScalar {
 public:
  explicit WrittenScalar(std::string_view text) : text_(text) {
    if (peek(0) == '"' || peek(0) == '\'') {
      quote_ = peek(0);
      at_ = 1;
    } else if (peek(0) == '|' || peek(0) == '>') {
      at_ = std::min(text.find('\n'), text.size());
    }
  }

  /// Calls `matched(offset in value, offset in the written text)` for all but white space.
  template <class Matched>
  void match(std::string_view value, Matched matched) {
    for (size_t i = 0; i < value.size(); ++i) {
      if (is_scalar_space(value[i]) || continues_character(value[i])) continue;
      skip_space();
      matched(i, at_);
      advance(next().size);
    }
  }

  std::optional<size_t> finish() {
    if (quote_ == '\0') return at_;
    skip_space();
    return peek(at_) == quote_ ? std::optional(at_ + 1) : std::nullopt;
  }

 private:
  struct Spelling {
    size_t size;
    bool is_space;
  };

  char peek(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  void advance(size_t size) { at_ = std::min(at_ + size, text_.size()); }

  void skip_space() {
    for (Spelling spelling = next(); spelling.is_space; spelling = next()) advance(spelling.size);
  }

  Spelling next() const {
    const char first = peek(at_);
    if (quote_ == '"' && first == '\\') return next_escape();
    if (quote_ == '\'' && first == '\'') return {2, false};
    size_t size = 1;
    while (continues_character(peek(at_ + size))) ++size;
    return {size, is_scalar_space(first)};
  }

  Spelling next_escape() const {
    const char kind = peek(at_ + 1);
    const size_t digits = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
    if (digits == 0) return {2, kind == 'n' || kind == 't' || kind == 'r' || is_scalar_space(kind)};
    const std::string_view hex = text_.substr(at_ + 2, digits);
    uint32_t code = 0;
    std::from_chars(hex.data(), hex.data() + hex.size(), code, 16);
    const bool starts_surrogate_pair = code >= 0xD800 && code < 0xDC00;
    return {(2 + digits) * (starts_surrogate_pair ? 2 : 1), is_scalar_space(code)};
  }

  std::string_view text_;
  size_t at_ = 0;
  char quote_ = '\0';
};

}  // namespace

std::optional<size_t> written_scalar_size(std::string_view written, std::string_view value) {
  WrittenScalar scalar(written);
  scalar.match(value, [](size_t /*offset*/, size_t /*written_offset*/) {});
  return scalar.finish();
}

SourceText::Ptr embed_scalar(const ConfigNode& scalar) {
  std::vector<SourceText::Anchor> anchors{{0, scalar.span.begin}};
  WrittenScalar(scalar.span.text()).match(scalar.text, [&](size_t offset, size_t written_offset) {
    const SourceText::Anchor here{static_cast<uint32_t>(offset),
                                  static_cast<uint32_t>(scalar.span.begin + written_offset)};
    const SourceText::Anchor last = anchors.back();
    if (here.parent_offset - last.parent_offset == here.offset - last.offset) return;
    if (here.offset == last.offset) anchors.pop_back();
    anchors.push_back(here);
  });
  return SourceText::embedded(scalar.span.source, scalar.text, std::move(anchors));
}

}  // namespace frun
