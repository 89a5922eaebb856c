#pragma once

#include "core/sql/automaton.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {

/// Says what was found and what `automaton` would have accepted instead. `previous` is the token
/// before `found`, or null at the start of a statement.
Diagnostic syntax_error(const SourceText::Ptr& sql, const Automaton& automaton,
                        const Token* previous, const Token& found);

}  // namespace frun
