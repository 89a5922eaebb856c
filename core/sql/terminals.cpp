#include "core/sql/terminals.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/data/error.hpp"

namespace frun {
namespace {

using TerminalMap = std::map<std::string, Terminal, std::less<>>;

struct Spelling {
  std::string_view terminal;
  std::string_view text;
};

constexpr Spelling kSymbols[] = {
    {"$", ";"},    {"COMMA", ","}, {"RP", ")"},           {"LP", "("},
    {"RB", "]"},   {"LB", "["},    {"DOT", "."},          {"ARROW", "->"},
    {"EQ", "="},   {"NE", "<>"},   {"NAMED_ARROW", "=>"}, {"INFIX_CAST", "::"},
    {"NE", "!="},  {"LT", "<"},    {"LE", "<="},          {"NULL_SAFE_EQ", "<=>"},
    {"GT", ">"},   {"GE", ">="},   {"PLUS", "+"},         {"DASH", "-"},
    {"STAR", "*"}, {"SLASH", "/"}, {"PERCENT", "%"},      {"CONCAT", "||"}};

constexpr Spelling kClasses[] = {{"ID", "a name"},
                                 {"NUMBER", "a number"},
                                 {"STRING", "a string"},
                                 {"BINARY_STRING", "a binary string"},
                                 {"TIME_UNIT", "a time unit"}};

constexpr std::string_view kTimeUnits[] = {"year", "quarter", "month",  "week",
                                           "day",  "hour",    "minute", "second"};

/// Symbols and lower-case keywords.
const TerminalMap& terminals_by_text() {
  static const TerminalMap terminals = [] {
    TerminalMap map;
    const auto names = Automaton::terminal_names();
    for (Terminal terminal = 0; terminal < std::ssize(names); ++terminal) {
      if (is_keyword(terminal)) map.emplace(absl::AsciiStrToLower(names[terminal]), terminal);
    }
    for (const Spelling& symbol : kSymbols)
      map.emplace(symbol.text, terminal_named(symbol.terminal));
    map.erase("time_unit");
    for (const std::string_view unit : kTimeUnits) {
      map.emplace(unit, terminal_named("TIME_UNIT"));
      map.emplace(std::string(unit) + "s", terminal_named("TIME_UNIT"));
    }
    return map;
  }();
  return terminals;
}

}  // namespace

Terminal terminal_named(std::string_view name) {
  const auto names = Automaton::terminal_names();
  const auto found = std::ranges::find(names, name);
  FRUN_ASSERT(found != names.end());
  return static_cast<Terminal>(found - names.begin());
}

Terminal terminal_of(const Token& token) {
  switch (token.kind) {
    case TokenKind::Word:
    case TokenKind::Symbol: {
      const auto found = terminals_by_text().find(token.value);
      return found == terminals_by_text().end() ? terminal_named("ID") : found->second;
    }
    case TokenKind::QuotedName: return terminal_named("ID");
    case TokenKind::Number: return terminal_named("NUMBER");
    case TokenKind::String: return terminal_named("STRING");
    case TokenKind::Binary: return terminal_named("BINARY_STRING");
    case TokenKind::End:
    case TokenKind::Invalid: return kEndOfStatement;
  }
  FRUN_UNREACHABLE();
}

bool is_keyword(Terminal terminal) {
  static const Terminal first = terminal_named("SELECT");
  return terminal >= first;
}

bool is_reserved(Terminal terminal) {
  static const Terminal last = terminal_named("WITH");
  return is_keyword(terminal) && terminal <= last;
}

std::string describe_terminal(Terminal terminal) {
  const std::string_view name = Automaton::terminal_names()[terminal];
  const auto* symbol = std::ranges::find(kSymbols, name, &Spelling::terminal);
  if (symbol != std::end(kSymbols)) return fmt::format("\"{}\"", symbol->text);
  const auto* kind = std::ranges::find(kClasses, name, &Spelling::terminal);
  return std::string(kind != std::end(kClasses) ? kind->text : name);
}

}  // namespace frun
