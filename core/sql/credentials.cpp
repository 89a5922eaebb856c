#include "core/sql/credentials.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <string>

namespace frun {
namespace {

constexpr std::array<std::string_view, 15> kCredentialWords{
    "password",      "passwd",     "passphrase",  "secret",  "token",
    "authorization", "credential", "apikey",      "api_key", "access_key",
    "api-key",       "signature",  "private_key", "key.pem", "cookie"};

bool is_key_character(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-'; }

/// Works on the line in lower case.
class CredentialFinder {
 public:
  explicit CredentialFinder(std::string_view line)
      : line_(absl::AsciiStrToLower(std::string(line))), secret_(line.size()) {}

  std::vector<bool> find() && {
    bool in_brackets = false;
    for (size_t at = 0; at < line_.size();) {
      if (is_key_character(line_[at])) {
        at = after_word(at, in_brackets);
      } else if (line_.compare(at, 3, "://") == 0) {
        at = after_user_info(at + 3);
      } else {
        in_brackets |= line_[at] == '{' || line_[at] == '[';
        ++at;
      }
    }
    return std::move(secret_);
  }

 private:
  char peek(size_t at) const { return at < line_.size() ? line_[at] : '\0'; }
  size_t skip(size_t at, std::string_view set) const {
    return std::min(line_.find_first_not_of(set, at), line_.size());
  }
  size_t until(size_t at, std::string_view set) const {
    return std::min(line_.find_first_of(set, at), line_.size());
  }

  size_t hide(size_t begin, size_t end) {
    if (is_bare_reference(std::string_view(line_).substr(begin, end - begin))) return end;
    for (size_t i = begin; i < end; ++i) secret_[i] = true;
    return end;
  }

  size_t after_user_info(size_t begin) {
    const size_t end = until(begin, " \"'/");
    const size_t at_sign = std::string_view(line_).substr(begin, end - begin).rfind('@');
    return at_sign == std::string_view::npos ? begin : hide(begin, begin + at_sign);
  }

  size_t after_word(size_t begin, bool in_brackets) {
    size_t end = begin;
    while (is_key_character(peek(end))) ++end;
    const std::string_view word = std::string_view(line_).substr(begin, end - begin);
    if ((word == "bearer" || word == "basic") && peek(end) == ' ') {
      return hide(end + 1, until(end + 1, " \"'\\"));
    }
    const bool in_reference = begin >= 2 && line_.compare(begin - 2, 2, "${") == 0;
    if (in_reference && peek(end + 1) != '-') return end;
    const auto names_it = [&](std::string_view part) { return word.find(part) != word.npos; };
    return std::ranges::any_of(kCredentialWords, names_it) ? after_value(end, in_brackets) : end;
  }

  size_t after_value(size_t key_end, bool in_brackets) {
    const size_t separator = skip(key_end, "\\\"' \t");
    const bool assigns = peek(separator) == '=';
    if (!assigns && (peek(separator) != ':' || peek(separator + 1) == ':')) return key_end;
    const size_t value = skip(separator + 1, " \t");
    const size_t quote = skip(value, "\\");
    if (peek(quote) == '"' || peek(quote) == '\'') {
      return hide(quote + 1, closing_quote(quote, quote != value));
    }
    // With spaces around it, "=" is SQL's comparison.
    if (assigns) return value == key_end + 1 ? hide(value, until(value, " &\"'")) : key_end;
    const bool nested = peek(value) == '{' || peek(value) == '[';
    return hide(value, in_brackets && !nested ? until(value, ",") : line_.size());
  }

  /// The quotes are `escaped` in JSON that is itself inside a string.
  size_t closing_quote(size_t open, bool escaped) const {
    const char quote = line_[open];
    for (size_t at = open + 1; at < line_.size(); ++at) {
      if (line_[at] == '\\') {
        if (escaped && peek(at + 1) == quote && line_[at - 1] != '\\') return at;
        ++at;
      } else if (line_[at] == quote) {
        if (peek(at + 1) != quote) return at;
        ++at;
      }
    }
    return line_.size();
  }

  std::string line_;
  std::vector<bool> secret_;
};

}  // namespace

std::vector<bool> find_credentials(std::string_view line) { return CredentialFinder(line).find(); }

bool is_bare_reference(std::string_view value) {
  return value.starts_with("${") && value.find('}') + 1 == value.size() &&
         value.find(":-") == std::string_view::npos;
}

}  // namespace frun
