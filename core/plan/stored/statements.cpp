#include "core/plan/stored/statements.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/data/hash.hpp"
#include "core/functions/native/libraries.hpp"
#include "core/sql/tokenizer.hpp"

namespace frun {
namespace {

using StatementKind = Definition::Kind;

/// Tells a statement from every other one of its program.
std::string title_of(const StoredStatement& statement) {
  const auto titled = [&](std::string_view kind) {
    return fmt::format("{} \"{}\"", kind, statement.name);
  };
  switch (statement.kind) {
    case StatementKind::Table: return titled("table");
    case StatementKind::View: return titled("view");
    case StatementKind::Type: return titled("type");
    case StatementKind::Function: return titled("function");
    case StatementKind::Lateness: return titled("LATENESS of") + statement.settings;
    case StatementKind::Declaration: return titled("the declaration of view");
  }
  FRUN_UNREACHABLE();
}

std::string canonical_token(const Token& token, std::string_view sql) {
  const auto quoted = [&](const std::string& quote) {
    return quote + absl::StrReplaceAll(token.value, {{quote, quote + quote}}) + quote;
  };
  switch (token.kind) {
    case TokenKind::Word: return token.value;
    case TokenKind::QuotedName: return quoted("\"");
    case TokenKind::String: return quoted("'");
    default: return std::string(sql.substr(token.begin, token.end - token.begin));
  }
}

/// Takes out "WITH (", the properties, and ")". `offset` is where the tokens' text starts.
void erase_properties(std::vector<Token>& tokens, const Span& properties, uint32_t offset) {
  if (!properties.source) return;
  const auto from = [&](uint32_t place) {
    return std::ranges::lower_bound(tokens, place - offset, {}, &Token::begin);
  };
  tokens.erase(from(properties.begin) - 2, from(properties.end) + 1);
}

/// What the statements that two programs have in common rely on.
class KeptStatements {
 public:
  void add(const StoredStatement& statement) {
    if (statement.kind == StatementKind::View || statement.kind == StatementKind::Table) {
      relations_.insert(statement.name);
    }
    for (size_t i = 1; i < statement.tokens.size(); ++i) {
      if (statement.tokens[i] == "(") called_.insert(statement.tokens[i - 1]);
    }
  }

  /// Whether it matters that only one of the programs has `statement`.
  bool depend_on(const StoredStatement& statement) const {
    switch (statement.kind) {
      case StatementKind::Table: return true;
      case StatementKind::View: return false;
      // These hide a built-in function of the same name.
      case StatementKind::Type:
      case StatementKind::Function:
        return called_.contains(statement.name) || called_.contains('"' + statement.name + '"');
      case StatementKind::Lateness:
      case StatementKind::Declaration: return relations_.contains(statement.name);
    }
    FRUN_UNREACHABLE();
  }

 private:
  std::set<std::string> relations_;
  std::set<std::string> called_;
};

}  // namespace

ProgramStatements::ProgramStatements(const Program& program) {
  for (const Definition& definition : program.definitions) add(definition, program);
}

void ProgramStatements::add(const Definition& definition, const Program& program) {
  StoredStatement statement{definition.kind, definition.name, {}, definition.settings};
  const auto native = program.native_functions.find(definition.name);
  if (definition.kind == StatementKind::Function && native != program.native_functions.end()) {
    statement.settings = fmt::format("library {:016x}", library_fingerprint(*native->second));
  }
  // Only the first of several CREATE TABLE IF NOT EXISTS counts.
  if (!by_title_.emplace(title_of(statement), statements_.size()).second) return;
  source_ = definition.span.source;
  const std::string_view sql = definition.span.text();
  std::vector<Token> tokens = tokenize(sql);
  erase_properties(tokens, definition.properties, definition.span.begin);
  Places& places = places_.emplace_back();
  for (size_t i = 0; tokens[i].kind != TokenKind::End; ++i) {
    const Token& token = tokens[i];
    std::string& text = statement.tokens.emplace_back(canonical_token(token, sql));
    places.emplace_back(definition.span.begin + token.begin, definition.span.begin + token.end);
    if (i < 2 || tokens[i - 2].value != "param" || token.kind != TokenKind::String) continue;
    if (const auto value = program.parameters.find(token.value);
        value != program.parameters.end()) {
      text += fmt::format("={:016x}", static_cast<uint64_t>(fingerprint_bytes(value->second)));
    }
  }
  statements_.push_back(std::move(statement));
}

std::optional<size_t> ProgramStatements::find(const StoredStatement& like) const {
  const auto found = by_title_.find(title_of(like));
  return found == by_title_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> ProgramStatements::describe_change(const StoredStatement& was,
                                                              size_t statement) const {
  constexpr size_t kTokensShown = 5;
  const StoredStatement& now = statements_[statement];
  if (was.tokens == now.tokens) {
    if (was.settings == now.settings) return std::nullopt;
    return fmt::format("{} had the properties ({}), and now has ({})", title_of(now), was.settings,
                       now.settings);
  }
  const size_t same = std::ranges::mismatch(was.tokens, now.tokens).in1 - was.tokens.begin();
  const Places& places = places_[statement];
  const SourceText::Location at =
      source_->locate(same < places.size() ? places[same].first : places.back().second);
  const auto old =
      std::span(was.tokens).subspan(same, std::min(was.tokens.size() - same, kTokensShown));
  return fmt::format("{} has changed at {}:{}:{}, where it {}", title_of(now), at.file, at.line,
                     at.column,
                     old.empty() ? "ended" : fmt::format("had `{}`", absl::StrJoin(old, " ")));
}

std::vector<std::string> ProgramStatements::differences_from(
    const std::vector<StoredStatement>& stored) const {
  std::vector<std::string> lines;
  KeptStatements kept;
  std::vector<bool> is_kept(statements_.size());
  for (const StoredStatement& was : stored) {
    const std::optional<size_t> now = find(was);
    if (!now) continue;
    is_kept[*now] = true;
    kept.add(was);
    if (auto change = describe_change(was, *now)) lines.push_back(*std::move(change));
  }
  for (const StoredStatement& was : stored) {
    if (!find(was) && kept.depend_on(was)) lines.push_back(title_of(was) + " was removed");
  }
  for (size_t i = 0; i < statements_.size(); ++i) {
    if (is_kept[i] || !kept.depend_on(statements_[i])) continue;
    lines.push_back(title_of(statements_[i]) + " was added");
  }
  return lines;
}

std::optional<StoredSpan> ProgramStatements::store(const Span& span) const {
  if (!span.source || span.source != source_) return std::nullopt;
  const auto after = std::ranges::upper_bound(places_, span.begin, {},
                                              [](const Places& places) { return places[0].first; });
  if (after == places_.begin()) return std::nullopt;
  const Places& places = after[-1];
  const auto token_at = [&](uint32_t offset) -> size_t {
    return std::ranges::upper_bound(places, offset, {}, &Places::value_type::first) -
           places.begin() - 1;
  };
  return StoredSpan{static_cast<size_t>(after - places_.begin()) - 1, token_at(span.begin),
                    token_at(std::max(span.begin + 1, span.end) - 1)};
}

Span ProgramStatements::locate(const StoredSpan& span, const StoredStatement& stored) const {
  const std::optional<size_t> statement = find(stored);
  if (!statement) return {};
  const Places& places = places_[*statement];
  return {source_, places.at(span.first_token).first, places.at(span.last_token).second};
}

}  // namespace frun
