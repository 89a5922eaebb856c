#pragma once

#include "core/sql/ast.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {

/// Reads statements separated by ";", and appends the first syntax error of each to `diagnostics`.
/// A faulty CREATE TABLE or CREATE VIEW whose name can be read stays, as `ast::Unreadable`.
ast::Script parse_sql(const SourceText::Ptr& sql, Diagnostics& diagnostics);

/// Reads queries and INSERTs separated by ";". Throws a DiagnosticError at the first syntax error.
ast::Script parse_requests(const SourceText::Ptr& sql);

}  // namespace frun
