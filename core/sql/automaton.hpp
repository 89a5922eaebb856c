#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "core/sql/tokenizer.hpp"

struct yyParser;

namespace frun {

class TreeBuilder;

/// A token as the grammar knows it: its place in `Automaton::terminal_names()`.
using Terminal = int;
inline constexpr Terminal kEndOfStatement = 0;

/// The parser that Lemon makes of grammar.y, which also defines this class. Reads one statement.
class Automaton {
 public:
  static std::span<const char* const> terminal_names();

  explicit Automaton(TreeBuilder& builder);
  ~Automaton();

  /// Whether a statement can go on with these terminals. Changes nothing.
  bool accepts(std::initializer_list<Terminal> terminals) const;

  /// `terminal` must be accepted, and `token` must stay until the statement ends. Throws
  /// DiagnosticError if the statement is nested too deeply.
  void push(Terminal terminal, const Token& token);

 private:
  TreeBuilder& builder_;
  std::unique_ptr<yyParser> parser_;
};

}  // namespace frun
