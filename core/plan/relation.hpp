#pragma once

#include "core/plan/plan.hpp"

// Tables and views, as those who subscribe to them or query them see them.

namespace frun {

struct RelationId {
  enum class Kind : uint8_t { Table, View };

  Kind kind = Kind::Table;
  size_t index = 0;

  bool is_table() const { return kind == Kind::Table; }
  auto operator<=>(const RelationId&) const = default;
};

/// Every table that the program declares, then every view.
std::vector<RelationId> all_relations(const Program& program);
/// By its exact name.
std::optional<RelationId> find_relation(const Program& program, std::string_view name);

const std::string& relation_name(const Program& program, RelationId id);
const Schema& relation_schema(const Program& program, RelationId id);
/// Such as `view "v"`.
std::string relation_title(const Program& program, RelationId id);

/// The columns by which queries find its stored rows: the primary key, a view's first index or its
/// unique key, or else the first column.
std::vector<size_t> lookup_key(const Program& program, const Plan& plan, RelationId id);
/// For `explain`: what is kept because it is materialized, or nothing.
std::string explain_materialized(const Program& program, const Plan& plan, RelationId id);

// Each gives a message for the user, or nothing if a circuit of `plan` can do it.

std::string why_no_changes(const Program& program, const Plan& plan, RelationId id);
std::string why_no_contents(const Program& program, const Plan& plan, RelationId id);

}  // namespace frun
