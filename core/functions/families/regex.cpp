#include "core/functions/families/regex.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <atomic>

#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"
#include "core/functions/characters.hpp"

namespace frun {
namespace {

/// Rewrites the two forms that RE2 spells otherwise: (?<name>...) and \uXXXX.
std::string in_re2_syntax(std::string_view pattern) {
  std::string result;
  bool in_brackets = false;
  while (!pattern.empty()) {
    size_t taken = pattern.starts_with('\\') ? 2 : 1;
    if (pattern.starts_with("\\u{")) {
      result += "\\x";
    } else if (pattern.starts_with("\\u") && pattern.size() >= 6) {
      result += fmt::format("\\x{{{}}}", pattern.substr(2, 4));
      taken = 6;
    } else if (!in_brackets && pattern.starts_with("(?<")) {
      result += "(?P<";
      taken = 3;
    } else {
      in_brackets = pattern.front() == '[' || (in_brackets && pattern.front() != ']');
      result += pattern.substr(0, taken);
    }
    pattern.remove_prefix(std::min(taken, pattern.size()));
  }
  return result;
}

bool is_group_name_char(char c) {
  return is_ascii_digit(c) || c == '_' || (to_ascii_lower(c) >= 'a' && to_ascii_lower(c) <= 'z');
}

/// Empty if there is no such group.
std::string_view group_text(const RE2& regex, std::span<const re2::StringPiece> groups,
                            std::string_view name) {
  size_t index = parse_integer(name).value_or(-1);
  for (const auto& [known, number] : regex.NamedCapturingGroups()) {
    if (known == name) index = number;
  }
  if (index >= groups.size()) return {};
  return {groups[index].data(), groups[index].size()};
}

void expand_replacement(StringBuffer& out, std::string_view replacement, const RE2& regex,
                        std::span<const re2::StringPiece> groups) {
  TextScanner scanner(replacement);
  for (;;) {
    out.append(scanner.take_while([](char c) { return c != '$'; }));
    if (!scanner.accept('$')) return;
    TextScanner ahead = scanner;
    const bool braced = ahead.accept('{');
    const std::string_view name = ahead.take_while(is_group_name_char);
    if (name.empty() || (braced && !ahead.accept('}'))) {
      scanner.accept('$');
      out.append("$");
    } else {
      out.append(group_text(regex, groups, name));
      scanner = ahead;
    }
  }
}

}  // namespace

Regex::Regex(std::string_view pattern) : pattern_(in_re2_syntax(pattern)) {
  if (!own_automaton().ok()) {
    throw std::invalid_argument("invalid regular expression: " + own_automaton().error());
  }
}

Regex::~Regex() = default;

const RE2& Regex::own_automaton() const {
  static std::atomic<size_t> threads;
  thread_local const size_t thread = threads++;
  Automaton& own = automata_[thread % automata_.size()];
  std::call_once(own.compiled, [&] { own.regex = std::make_unique<RE2>(pattern_, RE2::Quiet); });
  return *own.regex;
}

bool Regex::matches(std::string_view text) const {
  return own_automaton().Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr,
                               0);
}

void Regex::replace_all(StringBuffer& out, std::string_view text,
                        std::string_view replacement) const {
  const RE2& regex = own_automaton();
  const bool needs_groups = replacement.find('$') != std::string_view::npos;
  thread_local std::vector<re2::StringPiece> groups;
  groups.resize(needs_groups ? regex.NumberOfCapturingGroups() + 1 : 1);
  size_t copied = 0;
  for (size_t from = 0; from <= text.size() &&
                        regex.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED,
                                    groups.data(), static_cast<int>(groups.size()));) {
    const size_t begin = groups[0].data() - text.data();
    const size_t end = begin + groups[0].size();
    // An empty match right after another does not count.
    if (from == 0 || end > copied) {
      out.append(text.substr(copied, begin - copied));
      expand_replacement(out, replacement, regex, groups);
      copied = end;
    }
    from =
        end > begin ? end : end + std::max<size_t>(Characters::first(text.substr(end)).size(), 1);
  }
  out.append(text.substr(copied));
}

}  // namespace frun
