#pragma once

#include <string>
#include <string_view>

#include "core/sql/automaton.hpp"

// How tokens map to the grammar's terminals.

namespace frun {

/// The terminal that grammar.y calls `name`.
Terminal terminal_named(std::string_view name);

/// The terminal of a token; an Invalid one ends the statement. That of a word is its keyword, if it
/// is one.
Terminal terminal_of(const Token& token);

bool is_keyword(Terminal terminal);
/// A reserved word is a name only in quotes or after a dot.
bool is_reserved(Terminal terminal);

/// For messages, such as `","`, `FROM` or `a name`.
std::string describe_terminal(Terminal terminal);

}  // namespace frun
