#pragma once

#include "core/plan/program.hpp"
#include "core/sql/ast.hpp"

namespace frun::binder {

/// The statements of a script that has no faults, but for those on which no result depends.
std::vector<Definition> list_definitions(const ast::Script& script);

}  // namespace frun::binder
