#include "core/sql/parser.hpp"

#include <algorithm>

#include "core/sql/syntax_error.hpp"
#include "core/sql/terminals.hpp"
#include "core/sql/tree_builder.hpp"

namespace frun {
namespace {

class ScriptParser {
 public:
  ScriptParser(const SourceText::Ptr& sql, ast::Script& script)
      : sql_(sql), tokens_(tokenize(sql->text())), builder_(sql, script) {}

  void parse(Diagnostics& diagnostics) {
    while (find_statement()) {
      const size_t start = at_;
      try {
        Automaton automaton(builder_);
        parse_statement(automaton);
      } catch (const DiagnosticError& error) {
        diagnostics.push_back(error.diagnostics().front());
        skip_statement(start);
        keep_unreadable(start);
      }
    }
  }

  void parse_requests() {
    while (find_statement()) {
      Automaton automaton(builder_);
      automaton.push(terminal_named("REQUEST"), tokens_[at_]);
      parse_statement(automaton);
    }
  }

 private:
  /// False at the end.
  bool find_statement() {
    while (is_semicolon(at_)) ++at_;
    return tokens_[at_].kind != TokenKind::End;
  }

  bool is_semicolon(size_t at) const {
    return tokens_[at].kind == TokenKind::Symbol && tokens_[at].value == ";";
  }
  bool is_word(size_t at, std::string_view word) const {
    return at < tokens_.size() && tokens_[at].kind == TokenKind::Word && tokens_[at].value == word;
  }

  void parse_statement(Automaton& automaton) {
    for (const Token* previous = nullptr;; previous = &tokens_[at_++]) {
      const Token& token = tokens_[at_];
      const Terminal terminal = choose_terminal(automaton, previous);
      if (token.kind == TokenKind::Invalid || !automaton.accepts({terminal})) {
        throw DiagnosticError({syntax_error(sql_, automaton, previous, token)});
      }
      automaton.push(terminal, token);
      if (terminal == kEndOfStatement) return;
    }
  }

  /// A word that is not reserved is a keyword where the next token can follow that, and else a
  /// name. So `position`, `filter` and `end` can name columns.
  Terminal choose_terminal(const Automaton& automaton, const Token* previous) const {
    const Terminal terminal = terminal_of(tokens_[at_]);
    if (!is_keyword(terminal) || !automaton.accepts({name_})) return terminal;
    if (previous && terminal_of(*previous) == dot_) return name_;
    if (is_reserved(terminal)) return terminal;
    if (!automaton.accepts({terminal})) return name_;
    const Terminal next = terminal_of(tokens_[at_ + 1]);
    const auto next_can_follow = [&](Terminal first) {
      return automaton.accepts({first, next}) ||
             (is_keyword(next) && !is_reserved(next) && automaton.accepts({first, name_}));
    };
    return !next_can_follow(terminal) && next_can_follow(name_) ? name_ : terminal;
  }

  /// Stops at CREATE too, so that a missing ";" costs only one statement.
  void skip_statement(size_t start) {
    at_ = std::max(at_, start + 1);
    while (tokens_[at_].kind != TokenKind::End && !is_semicolon(at_) && !is_word(at_, "create")) {
      ++at_;
    }
  }

  void keep_unreadable(size_t start) {
    constexpr size_t kMostModifiers = 3;  // As in CREATE OR REPLACE LOCAL VIEW.
    for (size_t at = start + 1; at <= start + 1 + kMostModifiers && at < at_; ++at) {
      const bool is_table = is_word(at, "table");
      if (!is_table && !is_word(at, "view")) continue;
      const size_t name = at + (is_word(at + 1, "if") && is_word(at + 2, "not") ? 4 : 1);
      if (name >= at_ || is_word(start, "drop")) return;
      if (tokens_[name].kind == TokenKind::Word || tokens_[name].kind == TokenKind::QuotedName) {
        builder_.consumed(tokens_[at_ - 1]);
        builder_.statement(&tokens_[start], &tokens_[name], ast::Unreadable{is_table});
      }
      return;
    }
  }

  const Terminal name_ = terminal_named("ID");
  const Terminal dot_ = terminal_named("DOT");
  SourceText::Ptr sql_;
  std::vector<Token> tokens_;
  TreeBuilder builder_;
  size_t at_ = 0;
};

}  // namespace

ast::Script parse_sql(const SourceText::Ptr& sql, Diagnostics& diagnostics) {
  ast::Script script;
  ScriptParser(sql, script).parse(diagnostics);
  return script;
}

ast::Script parse_requests(const SourceText::Ptr& sql) {
  ast::Script script;
  ScriptParser(sql, script).parse_requests();
  return script;
}

}  // namespace frun
