#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace frun {

constexpr bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_ascii_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr char to_ascii_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
}

constexpr std::string_view trim_ascii_space(std::string_view text) {
  while (!text.empty() && is_ascii_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_ascii_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Consumes the parts of a number, date or time from the front of a text. A method that fails
/// consumes nothing.
class TextScanner {
 public:
  explicit TextScanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }

  bool accept(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  /// Ignores the case of ASCII letters.
  bool accept_word(std::string_view word) {
    const auto same = [](char a, char b) { return to_ascii_lower(a) == to_ascii_lower(b); };
    if (word.size() > rest_.size() || !std::equal(word.begin(), word.end(), rest_.begin(), same)) {
      return false;
    }
    rest_.remove_prefix(word.size());
    return true;
  }
  /// -1 or 1 for a sign, else 0.
  int sign() {
    if (accept('-')) return -1;
    return accept('+') ? 1 : 0;
  }
  /// The characters, perhaps none, up to the first that is not `wanted`.
  template <class Predicate>
  std::string_view take_while(Predicate wanted, size_t limit = std::string_view::npos) {
    size_t size = 0;
    while (size < rest_.size() && size < limit && wanted(rest_[size])) ++size;
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  bool skip_space() { return !take_while(is_ascii_space).empty(); }
  std::string_view digits() { return take_while(is_ascii_digit); }

  /// One to `max_digits` digits, which is at most 18.
  std::optional<int64_t> number(size_t max_digits) {
    const std::string_view taken = take_while(is_ascii_digit, max_digits);
    if (taken.empty()) return std::nullopt;
    int64_t value = 0;
    for (const char c : taken) value = value * 10 + (c - '0');
    return value;
  }
  /// The digits after a decimal point, in billionths. Those past the ninth are dropped.
  std::optional<int64_t> billionths() {
    const std::string_view taken = digits();
    if (taken.empty()) return std::nullopt;
    int64_t value = 0;
    for (size_t i = 0; i < 9; ++i) value = value * 10 + (i < taken.size() ? taken[i] - '0' : 0);
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace frun
