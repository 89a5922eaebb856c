#pragma once

#include "core/plan/program.hpp"
#include "core/sql/ast.hpp"

// The WITH clauses of tables and views.

namespace frun::binder {

/// These apply every valid property before they throw for the others.
void apply_properties(const ast::Properties& properties, Table& table);
void apply_properties(const ast::Properties& properties, View& view);

}  // namespace frun::binder
