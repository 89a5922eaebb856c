#pragma once

#include "core/plan/bind/catalog.hpp"
#include "core/plan/program.hpp"

namespace frun::binder {

/// Whether the program speaks of LATENESS or of ERROR_VIEW, and leaves that name free.
bool needs_error_view(const ast::Script& script, std::string_view text);
/// Defines ERROR_VIEW, and the table behind it.
void add_error_view(Program& program, Catalog& catalog);

}  // namespace frun::binder
