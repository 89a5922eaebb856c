#include "core/plan/relation.hpp"

#include <fmt/core.h>

namespace frun {
namespace {

std::string missing_from_state(const std::string& title) {
  return fmt::format("the state was begun without {}; --fresh starts again from empty", title);
}

}  // namespace

std::vector<RelationId> all_relations(const Program& program) {
  std::vector<RelationId> ids;
  for (size_t table = 0; table < program.tables.size(); ++table) {
    if (table != program.error_table) ids.push_back({RelationId::Kind::Table, table});
  }
  for (size_t view = 0; view < program.views.size(); ++view) {
    ids.push_back({RelationId::Kind::View, view});
  }
  return ids;
}

std::optional<RelationId> find_relation(const Program& program, std::string_view name) {
  for (const RelationId id : all_relations(program)) {
    if (relation_name(program, id) == name) return id;
  }
  return std::nullopt;
}

const std::string& relation_name(const Program& program, RelationId id) {
  return id.is_table() ? program.tables[id.index].name : program.views[id.index].name;
}

const Schema& relation_schema(const Program& program, RelationId id) {
  return id.is_table() ? program.tables[id.index].schema : program.views[id.index].schema;
}

std::string relation_title(const Program& program, RelationId id) {
  return fmt::format("{} \"{}\"", id.is_table() ? "table" : "view", relation_name(program, id));
}

std::vector<size_t> lookup_key(const Program& program, const Plan& plan, RelationId id) {
  if (!id.is_table() && !program.views[id.index].indexes.empty()) {
    return program.views[id.index].indexes[0].columns;
  }
  const std::vector<size_t>& key =
      id.is_table() ? program.tables[id.index].primary_key : plan.views[id.index].key;
  return key.empty() ? std::vector<size_t>{0} : key;
}

std::string explain_materialized(const Program& program, const Plan& plan, RelationId id) {
  if (!(id.is_table() ? plan.tables[id.index].is_stored : plan.views[id.index].is_stored))
    return {};
  std::string names;
  for (const size_t column : lookup_key(program, plan, id)) {
    names += (names.empty() ? "" : ", ") + relation_schema(program, id)[column].name;
  }
  return plan.request.serves ? fmt::format("every row, by ({}); unbounded", names)
                             : "every row; unbounded";
}

std::string why_no_changes(const Program& program, const Plan& plan, RelationId id) {
  const std::string title = relation_title(program, id);
  if (plan.request.split) return fmt::format("a replica holds only a part of {}", title);
  if (!plan.request.serves) return title + " is not served";
  if (id.is_table()) {
    const bool whole = plan.tables[id.index].columns.size() == relation_schema(program, id).size();
    return whole ? "" : missing_from_state("some columns of " + title);
  }
  if (program.views[id.index].local) return title + " is LOCAL";
  if (plan.request.ordered) return fmt::format("under --final, {} is only written out", title);
  return plan.views[id.index].root ? "" : missing_from_state(title);
}

std::string why_no_contents(const Program& program, const Plan& plan, RelationId id) {
  if (std::string reason = why_no_changes(program, plan, id); !reason.empty()) return reason;
  const std::string title = relation_title(program, id);
  if (id.is_table()) {
    const TablePlan& table = plan.tables[id.index];
    if (table.is_stored || state_holds_rows(program.tables[id.index], table)) return {};
    return title + " is not materialized; create it WITH ('materialized' = 'true')";
  }
  if (plan.views[id.index].is_stored) return {};
  if (program.views[id.index].materialized) return missing_from_state("the rows of " + title);
  return title + " is not materialized; write CREATE MATERIALIZED VIEW";
}

}  // namespace frun
