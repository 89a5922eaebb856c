#pragma once

#include "core/plan/relation.hpp"

namespace frun {

inline constexpr size_t kMaxRequestBytes = size_t{4} << 20;
inline constexpr size_t kMaxRequestStatements = 1000;

/// An ad-hoc statement as a program of its own: an append-only table for each relation that it
/// reads, and one view, which is planned as for --final.
struct AdhocStatement {
  Program program;
  Plan plan;
  /// For each of its tables: the pipeline's relation that fills it.
  std::vector<RelationId> sources;
  /// For an INSERT: the pipeline's table, whose columns the view has.
  std::optional<size_t> insert_into;

  const Schema& schema() const { return program.views[0].schema; }
};

/// Plans the statements of `sql`, which are some INSERTs and then perhaps a query, over what a
/// circuit of `plan` stores. They may use the types and functions of `program`, but not its
/// parameters, which may be secret. Throws DiagnosticError.
std::vector<AdhocStatement> plan_adhoc(std::string sql, const Program& program, const Plan& plan);

}  // namespace frun
