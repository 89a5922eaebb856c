#include "core/connector/java_pattern.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

constexpr size_t kMaxOptionalSections = 4;

/// A run of one letter, a bracket, or else literal text.
struct JavaToken {
  char symbol = '\0';
  std::string text;
};

bool is_pattern_letter(char c) { return to_ascii_lower(c) >= 'a' && to_ascii_lower(c) <= 'z'; }

std::vector<JavaToken> java_tokens(std::string_view pattern) {
  std::vector<JavaToken> tokens;
  bool quoted = false;
  for (TextScanner scanner(pattern); !scanner.at_end();) {
    const char first = scanner.rest()[0];
    if (scanner.accept_word("''")) {
      tokens.push_back({.text = "'"});
    } else if (scanner.accept('\'')) {
      quoted = !quoted;
    } else if (!quoted && is_pattern_letter(first)) {
      tokens.push_back(
          {first, std::string(scanner.take_while([=](char c) { return c == first; }))});
    } else {
      scanner.accept(first);
      tokens.push_back({!quoted && (first == '[' || first == ']') ? first : '\0', {first}});
    }
  }
  if (quoted) throw std::invalid_argument("the pattern has a quote that is not closed");
  return tokens;
}

/// Appends what a run of letters stands for. `letters` are all that the pattern has.
void append_java_field(std::string& format, const JavaToken& token, std::string_view letters) {
  const size_t count = token.text.size();
  const auto has = [&](char letter) { return letters.find(letter) != std::string_view::npos; };
  switch (token.symbol) {
    case 'y':
    case 'u': format += count == 2 ? "%y" : "%Y"; return;
    case 'M':
    case 'L': format += count <= 2 ? "%m" : "%b"; return;
    case 'd': format += "%d"; return;
    case 'E': format += "%a"; return;
    case 'H': format += "%H"; return;
    case 'h': format += has('a') ? "%I" : "%H"; return;
    case 'a': format += "%p"; return;
    case 's': format += "%S"; return;
    case 'X':
    case 'x':
    case 'Z':
    case 'z':
    case 'V': format += "%Z"; return;
    case 'm':
      if (!has('H') && !has('h')) throw std::invalid_argument("mm is minutes; the month is MM");
      format += "%M";
      return;
    case 'D':
      if (has('M'))
        throw std::invalid_argument("DD is the day of the year; that of the month is dd");
      format += "%j";
      return;
    case 'Y': throw std::invalid_argument("YYYY is the year of the week; the calendar's is yyyy");
    case 'S':
      if (format.ends_with('.')) {
        format.replace(format.size() - 1, 1, "%.f");
      } else if (count % 3 == 0 && count <= 9) {
        format += fmt::format("%{}f", count);
      } else {
        throw std::invalid_argument("a fraction of a second follows a point, or has 3, 6 or 9 S");
      }
      return;
    default:
      throw std::invalid_argument(
          fmt::format("the pattern letter {0} is not supported; write '{0}' for the letter itself",
                      token.symbol));
  }
}

}  // namespace

std::vector<std::string> strftime_formats_of(std::string_view java_pattern) {
  const std::vector<JavaToken> tokens = java_tokens(java_pattern);
  std::string letters;
  for (const JavaToken& token : tokens) letters += token.symbol;
  const size_t sections = std::ranges::count(letters, '[');
  if (sections > kMaxOptionalSections) {
    throw std::invalid_argument(
        fmt::format("the pattern has more than {} optional sections", kMaxOptionalSections));
  }
  std::vector<std::string> formats(size_t{1} << sections);
  for (size_t left_out = 0; left_out < formats.size(); ++left_out) {
    // For each open section, whether it or one around it is left out.
    std::vector<bool> skips{false};
    size_t section = 0;
    for (const JavaToken& token : tokens) {
      if (token.symbol == '[') {
        const bool is_left_out = (left_out >> section++ & 1) != 0;
        skips.push_back(is_left_out || skips.back());
      } else if (token.symbol == ']') {
        if (skips.size() == 1) throw std::invalid_argument("the pattern has a ] without its [");
        skips.pop_back();
      } else if (skips.back()) {
        continue;
      } else if (token.symbol == '\0') {
        formats[left_out] += token.text;
      } else {
        append_java_field(formats[left_out], token, letters);
      }
    }
  }
  return formats;
}

}  // namespace frun
