#include "core/sql/syntax_error.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/sql/terminals.hpp"

namespace frun {
namespace {

constexpr size_t kMostAlternatives = 9;
constexpr size_t kLongestQuote = 60;

/// What may go on from any value. These are summed up as "an operator".
constexpr std::string_view kOperatorWords[] = {
    "AND",    "OR",          "NOT",      "IN",       "IS",     "BETWEEN",  "LIKE",      "ILIKE",
    "RLIKE",  "SIMILAR",     "OVERLAPS", "CONTAINS", "EQUALS", "PRECEDES", "LP",        "SUCCEEDS",
    "STRING", "IMMEDIATELY", "WITH",     "IGNORE",   "WITHIN", "RESPECT",  "TIME_UNIT", "AT"};

bool continues_value(Terminal terminal) {
  const std::string_view name = Automaton::terminal_names()[terminal];
  return (terminal >= terminal_named("LB") && !is_keyword(terminal)) ||
         std::ranges::find(kOperatorWords, name) != std::end(kOperatorWords);
}

template <class Predicate>
std::vector<std::string> describe_terminals(Predicate wanted) {
  std::vector<std::string> descriptions;
  for (Terminal terminal = 0; terminal < std::ssize(Automaton::terminal_names()); ++terminal) {
    if (wanted(terminal)) descriptions.push_back(describe_terminal(terminal));
  }
  return descriptions;
}

std::string expectation(const Automaton& automaton) {
  if (automaton.accepts({terminal_named("CASE")})) return "an expression";
  if (automaton.accepts({terminal_named("UNNEST")})) return "a table, a view or a subquery";
  if (automaton.accepts({terminal_named("INTERVAL")})) return "a type";
  if (automaton.accepts({terminal_named("SELECT")})) return "a query";
  const bool after_value = automaton.accepts({terminal_named("SLASH")});
  std::vector<std::string> options = describe_terminals([&](Terminal terminal) {
    return terminal != terminal_named("REQUEST") && automaton.accepts({terminal}) &&
           !(after_value && continues_value(terminal));
  });
  if (after_value) options.insert(options.begin(), "an operator");
  if (options.size() > kMostAlternatives) {
    options.resize(kMostAlternatives);
    options.back() = "another clause";
  }
  std::string text = options.front();
  for (size_t i = 1; i < options.size(); ++i) {
    text += (i + 1 < options.size() ? ", " : " or ") + options[i];
  }
  return text;
}

/// Never quotes a string, which may hold a credential.
std::string describe_token(const Span& span, const Token& token) {
  if (token.kind == TokenKind::End) return "the end of the SQL";
  const bool quotable = token.kind == TokenKind::Word || token.kind == TokenKind::Symbol ||
                        token.kind == TokenKind::Number;
  return quotable && span.text().size() <= kLongestQuote ? fmt::format("\"{}\"", span.text())
                                                         : describe_terminal(terminal_of(token));
}

/// A word that is no keyword may be a misspelt one. Short words are near too many.
std::string nearest_keyword(const Token& token, const std::vector<std::string>& keywords) {
  const bool suspect =
      token.kind == TokenKind::Word && token.value.size() > 3 && !is_keyword(terminal_of(token));
  return suspect ? did_you_mean(token.value, keywords) : std::string();
}

/// For the spellings of other dialects; else empty.
std::string_view dialect_hint(const Automaton& automaton, const Token& previous,
                              const Token& found) {
  const auto is = [](const Token& token, std::string_view name) {
    return terminal_of(token) == terminal_named(name);
  };
  const auto accepts = [&](std::string_view name) {
    return automaton.accepts({terminal_named(name)});
  };
  if (is(previous, "CREATE") && is(found, "OR")) return "leave out OR REPLACE";
  if (is(previous, "EQ") && is(found, "EQ")) return "compare with a single =";
  if (is(previous, "STRING") && accepts("TIME_UNIT")) return "write it like INTERVAL '1' DAY";
  if ((is(found, "LB") && accepts("ARRAY") && !accepts("CASE")) ||
      (is(previous, "ARRAY") && is(found, "LT"))) {
    return "write the type like INT ARRAY";
  }
  if (is(found, "ARROW") || (is(previous, "ARROW") && is(found, "GT"))) {
    return "read a member of JSON like PARSE_JSON(s)['key']";
  }
  return {};
}

std::string syntax_hint(const Automaton& automaton, const Token* previous, const Token& found) {
  const Terminal terminal = terminal_of(found);
  if (automaton.accepts({terminal_named("INSERT")})) {
    std::string hint = "only a query or an INSERT can be run";
    if (found.value == "delete" || found.value == "update") {
      hint += fmt::format(R"(; post {{"{}": ROW}} to ingress/TABLE?format=json)", found.value);
    }
    return hint;
  }
  if (!previous && (found.value == "select" || found.value == "with")) {
    return "write CREATE VIEW name AS before a query";
  }
  if (!previous && found.value == "insert") return "rows come from a table's connectors";
  if (const auto hint = previous ? dialect_hint(automaton, *previous, found) : ""; !hint.empty()) {
    return std::string(hint);
  }
  if (terminal == terminal_named("CREATE") && automaton.accepts({kEndOfStatement})) {
    return "end the previous statement with \";\"";
  }
  const bool after_comma = previous && terminal_of(*previous) == terminal_named("COMMA");
  if (after_comma && terminal == terminal_named("RP")) return "remove the last comma";
  if (is_reserved(terminal) && automaton.accepts({terminal_named("ID")})) {
    return fmt::format("{}write \"{}\" in double quotes if it is a name",
                       after_comma ? "remove the comma before it, or " : "", found.value);
  }
  std::string hint = nearest_keyword(found, describe_terminals([&](Terminal keyword) {
                                       return is_keyword(keyword) && automaton.accepts({keyword});
                                     }));
  // A misspelt FROM or WHERE reads as an alias, so the error comes one token later.
  if (hint.empty() && previous) hint = nearest_keyword(*previous, describe_terminals(is_reserved));
  return hint;
}

}  // namespace

Diagnostic syntax_error(const SourceText::Ptr& sql, const Automaton& automaton,
                        const Token* previous, const Token& found) {
  Span span{sql, found.begin, found.end};
  if (found.kind == TokenKind::Invalid) return {span, found.value};
  if (found.kind == TokenKind::End && previous) span.begin = span.end = previous->end;
  return {
      span,
      fmt::format("expected {}, but found {}", expectation(automaton), describe_token(span, found)),
      syntax_hint(automaton, previous, found)};
}

}  // namespace frun
