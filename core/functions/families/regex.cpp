#include "core/functions/families/regex.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <atomic>

#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"
#include "core/functions/characters.hpp"

namespace frun {
namespace {

/// What a class such as \d stands for in all of Unicode, as the inside of brackets; or nothing.
std::string_view unicode_class(char letter) {
  switch (letter) {
    case 'd': return R"(\p{Nd})";
    case 'D': return R"(\P{Nd})";
    case 'w': return R"(\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc})";
    case 'W': return R"(\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\p{S}\p{Z}\p{C})";
    case 's': return R"(\t-\r\x85\p{Z})";
    case 'S': return R"(\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co})";
    default: return {};
  }
}

/// The length of the piece at the start of `pattern`: an escape, a class such as [:alpha:], what
/// opens brackets, or one byte.
size_t regex_piece_size(std::string_view pattern, bool in_brackets) {
  if (pattern.starts_with('\\')) return 2;
  if (!pattern.starts_with('[')) return 1;
  if (in_brackets) {
    const size_t end = pattern.starts_with("[:") ? pattern.substr(0, 12).find(":]", 2) : 0;
    return end == 0 || end == std::string_view::npos ? 1 : end + 2;
  }
  const size_t opening = pattern.starts_with("[^") ? 2 : 1;
  return opening + (pattern.substr(opening).starts_with(']') ? 1 : 0);
}

/// Rewrites the forms that RE2 spells otherwise: (?<name>...), \uXXXX, and perhaps the classes that
/// it confines to ASCII.
std::string in_re2_syntax(std::string_view pattern, bool unicode_classes) {
  std::string result;
  bool in_brackets = false;
  while (!pattern.empty()) {
    std::string_view piece = pattern.substr(0, regex_piece_size(pattern, in_brackets));
    const std::string_view members =
        unicode_classes && piece.starts_with('\\') ? unicode_class(piece.back()) : "";
    if (!members.empty()) {
      result += in_brackets ? std::string(members) : fmt::format("[{}]", members);
    } else if (pattern.starts_with("\\u{")) {
      result += "\\x";
    } else if (pattern.starts_with("\\u") && pattern.size() >= 6) {
      piece = pattern.substr(0, 6);
      result += fmt::format("\\x{{{}}}", piece.substr(2));
    } else if (!in_brackets && pattern.starts_with("(?<")) {
      piece = pattern.substr(0, 3);
      result += "(?P<";
    } else {
      in_brackets = piece.front() == '[' || (in_brackets && piece.front() != ']');
      result += piece;
    }
    pattern.remove_prefix(piece.size());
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

Regex::Regex(std::string_view pattern)
    : patterns_{in_re2_syntax(pattern, false), in_re2_syntax(pattern, true)},
      has_classes_(patterns_[0] != patterns_[1]) {
  const RE2& regex = own_automaton(false);
  if (!regex.ok()) throw std::invalid_argument("invalid regular expression: " + regex.error());
  // The limit holds over 3,000 of \w, and each class takes at least one instruction here.
  constexpr int kSurelySmall = 2500;
  if (has_classes_ && regex.ProgramSize() > kSurelySmall && !own_automaton(true).ok()) {
    throw std::invalid_argument(
        "the regular expression is too large with its classes written out for Unicode; use ranges "
        "such as [0-9]");
  }
}

Regex::~Regex() = default;

const RE2& Regex::own_automaton(bool unicode) const {
  constexpr int64_t kUnicodeMemory = int64_t{64} << 20;
  static std::atomic<size_t> threads;
  thread_local const size_t thread = threads++;
  Automaton& own = automata_[thread % automata_.size()][unicode ? 1 : 0];
  std::call_once(own.compiled, [&] {
    RE2::Options options(RE2::Quiet);
    if (unicode) options.set_max_mem(kUnicodeMemory);
    own.regex = std::make_unique<RE2>(patterns_[unicode ? 1 : 0], options);
  });
  return *own.regex;
}

const RE2& Regex::automaton_for(std::string_view text) const {
  // RE2's \s lacks the vertical tab.
  const auto is_plain = [](char c) { return static_cast<uint8_t>(c) < 0x80 && c != '\v'; };
  return own_automaton(has_classes_ && !std::ranges::all_of(text, is_plain));
}

bool Regex::matches(std::string_view text) const {
  return automaton_for(text).Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED,
                                   nullptr, 0);
}

std::optional<std::string_view> Regex::extract(std::string_view text, int64_t group) const {
  const RE2& regex = automaton_for(text);
  if (group < 0 || group > regex.NumberOfCapturingGroups()) return std::nullopt;
  thread_local std::vector<re2::StringPiece> groups;
  groups.resize(group + 1);
  const bool found = regex.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED,
                                 groups.data(), static_cast<int>(groups.size()));
  if (!found || groups.back().data() == nullptr) return std::nullopt;
  return std::string_view(groups.back().data(), groups.back().size());
}

void Regex::replace_all(StringBuffer& out, std::string_view text,
                        std::string_view replacement) const {
  const RE2& regex = automaton_for(text);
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
