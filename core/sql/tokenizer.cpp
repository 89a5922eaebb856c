#include "core/sql/tokenizer.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <utf8proc.h>

#include <array>
#include <charconv>

#include "core/sql/characters.hpp"

namespace frun {
namespace {

constexpr std::array<std::string_view, 9> kLongSymbols{
    "<=>", "<=", ">=", "<>", "!=", "||", "::", "->", "=>"};
constexpr std::string_view kShortSymbols = "()[],.;+-*/%<>=";
constexpr std::string_view kNotUtf8 = "the text is not valid UTF-8";

bool is_word_character(int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return code == '_' || code == '$' ||
         (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO);
}

/// Appends the character whose `digits` hexadecimal digits start `text`, and removes them.
bool take_code_point(std::string_view& text, size_t digits, std::string& out) {
  if (text.size() < digits) return false;
  uint32_t code = 0;
  const char* end = text.data() + digits;
  if (std::from_chars(text.data(), end, code, 16).ptr != end) return false;
  text.remove_prefix(digits);
  if (!utf8proc_codepoint_valid(static_cast<int32_t>(code))) return false;
  append_character(out, static_cast<int32_t>(code));
  return true;
}

/// Resolves the escapes of U&'...'.
std::optional<std::string> unescape_unicode(std::string_view text, char escape) {
  std::string out;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    if (c != escape) {
      out += c;
    } else if (text.starts_with(escape)) {
      out += escape;
      text.remove_prefix(1);
    } else {
      const bool wide = text.starts_with('+');
      text.remove_prefix(wide ? 1 : 0);
      if (!take_code_point(text, wide ? 6 : 4, out)) return std::nullopt;
    }
  }
  return out;
}

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view sql)
      : sql_(sql), at_(sql.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0) {}

  Token next() {
    at_ = after_blanks(at_);
    token_ = {.begin = static_cast<uint32_t>(at_)};
    if (at_ < sql_.size()) read();
    token_.end = static_cast<uint32_t>(at_);
    return std::move(token_);
  }

 private:
  char peek(size_t at) const { return at < sql_.size() ? sql_[at] : '\0'; }
  bool follows(size_t at, std::string_view text) const {
    return sql_.size() - at >= text.size() &&
           std::ranges::equal(sql_.substr(at, text.size()), text, {}, absl::ascii_tolower);
  }

  /// Stops at a comment that is never closed.
  size_t after_blanks(size_t at) const {
    while (true) {
      if (absl::ascii_isspace(peek(at))) {
        ++at;
      } else if (follows(at, "--")) {
        at = std::min(sql_.find_first_of("\r\n", at), sql_.size());
      } else if (follows(at, "/*") && sql_.find("*/", at + 2) != std::string_view::npos) {
        at = sql_.find("*/", at + 2) + 2;
      } else {
        return at;
      }
    }
  }

  size_t after_digits(size_t at) const {
    while (absl::ascii_isdigit(peek(at))) ++at;
    return at;
  }

  void fail(std::string_view reason) {
    token_.kind = TokenKind::Invalid;
    token_.value = reason;
  }

  void read() {
    const char c = sql_[at_];
    if (follows(at_, "/*")) {
      at_ = sql_.size();
      fail("this comment is never closed");
    } else if (c == '\'' || c == '"') {
      read_quoted();
    } else if (follows(at_, "x'")) {
      ++at_;
      read_quoted();
      if (token_.kind == TokenKind::String) token_.kind = TokenKind::Binary;
    } else if (follows(at_, "u&'") || follows(at_, "u&\"")) {
      at_ += 2;
      read_quoted();
      if (token_.kind != TokenKind::Invalid) resolve_unicode_escapes();
    } else if (!read_number() && !read_word() && !read_symbol()) {
      reject_character();
    }
  }

  /// A name may start with digits, so the longer of the two readings wins.
  bool read_number() {
    size_t end = after_digits(at_);
    const bool whole = peek(end) != '.';
    if (end == at_ && (whole || !absl::ascii_isdigit(peek(end + 1)))) return false;
    if (!whole) end = after_digits(end + 1);
    if (follows(end, "e")) {
      const size_t exponent = end + (peek(end + 1) == '+' || peek(end + 1) == '-' ? 2 : 1);
      if (absl::ascii_isdigit(peek(exponent))) end = after_digits(exponent);
    }
    if (whole && after_word(at_) > end) return false;
    take(TokenKind::Number, end - at_);
    return true;
  }

  size_t after_word(size_t at) const {
    while (const auto character = first_character(sql_.substr(at))) {
      if (!is_word_character(character->code)) break;
      at += character->size;
    }
    return at;
  }

  bool read_word() {
    const size_t end = after_word(at_);
    if (end == at_) return false;
    token_.kind = TokenKind::Word;
    while (const auto character = first_character(sql_.substr(at_, end - at_))) {
      append_character(token_.value, utf8proc_tolower(character->code));
      at_ += character->size;
    }
    return true;
  }

  bool read_symbol() {
    const auto symbol = std::ranges::find_if(
        kLongSymbols, [&](std::string_view candidate) { return follows(at_, candidate); });
    const bool is_long = symbol != kLongSymbols.end();
    if (!is_long && kShortSymbols.find(sql_[at_]) == std::string_view::npos) return false;
    take(TokenKind::Symbol, is_long ? symbol->size() : 1);
    return true;
  }

  void take(TokenKind kind, size_t size) {
    token_.kind = kind;
    token_.value = sql_.substr(at_, size);
    at_ += size;
  }

  void reject_character() {
    const auto character = first_character(sql_.substr(at_));
    if (!character) {
      // Whatever follows is in the same encoding, and would only add noise.
      at_ = sql_.size();
      return fail(kNotUtf8);
    }
    const char c = sql_[at_];
    at_ += character->size;
    if (c == '`') return fail("names are quoted with double quotes, not backticks");
    fail(absl::ascii_isgraph(c) ? fmt::format("unexpected character \"{}\"", c)
                                : fmt::format("unexpected character U+{:04X}", character->code));
  }

  /// Strings that only a line break separates are one.
  void read_quoted() {
    const char quote = sql_[at_];
    const bool is_string = quote == '\'';
    token_.kind = is_string ? TokenKind::String : TokenKind::QuotedName;
    while (true) {
      if (!read_quoted_part(quote)) {
        return fail(is_string ? "this string is never closed" : "this quoted name is never closed");
      }
      const size_t next = after_blanks(at_);
      const bool on_new_line = sql_.substr(at_, next - at_).find('\n') != std::string_view::npos;
      if (!is_string || peek(next) != quote || !on_new_line) break;
      at_ = next;
    }
    if (!is_well_formed_utf8(token_.value)) return fail(kNotUtf8);
    if (!is_string && token_.value.empty()) fail("a quoted name cannot be empty");
  }

  /// A doubled quote stands for one, and CRLF for LF.
  bool read_quoted_part(char quote) {
    skip_one();
    while (at_ < sql_.size()) {
      const char c = sql_[at_];
      if (c == quote && peek(at_ + 1) != quote) {
        ++at_;
        return true;
      }
      if (c == quote || follows(at_, "\r\n")) skip_one();
      token_.value += sql_[at_++];
    }
    return false;
  }

  void skip_one() {
    ++at_;
    token_.anchors.push_back(
        {static_cast<uint32_t>(token_.value.size()), static_cast<uint32_t>(at_)});
  }

  void resolve_unicode_escapes() {
    constexpr std::string_view kClause = "uescape";
    char escape = '\\';
    if (const size_t clause = after_blanks(at_); follows(clause, kClause)) {
      at_ = after_blanks(clause + kClause.size());
      escape = peek(at_ + 1);
      const bool quoted = peek(at_) == '\'' && peek(at_ + 2) == '\'';
      at_ += quoted ? 3 : 0;
      if (!quoted || !absl::ascii_isgraph(escape) || absl::ascii_isxdigit(escape) ||
          escape == '+' || escape == '"') {
        return fail("UESCAPE takes one character in single quotes, such as '!'");
      }
    }
    auto value = unescape_unicode(token_.value, escape);
    if (!value) return fail("a Unicode escape takes four hexadecimal digits, or + and six");
    token_.value = std::move(*value);
  }

  std::string_view sql_;
  size_t at_;
  Token token_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view sql) {
  Tokenizer tokenizer(sql);
  std::vector<Token> tokens;
  do {
    tokens.push_back(tokenizer.next());
  } while (tokens.back().kind != TokenKind::End);
  return tokens;
}

}  // namespace frun
