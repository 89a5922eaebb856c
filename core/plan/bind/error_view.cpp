#include "core/plan/bind/error_view.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

constexpr const char* kErrorViewName = "error_view";

}  // namespace

bool needs_error_view(const ast::Script& script, std::string_view text) {
  const auto takes_name = [](const ast::Statement& statement) {
    return statement.name.text == kErrorViewName;
  };
  const std::string lower = absl::AsciiStrToLower(std::string(text));
  return (lower.find("lateness") != lower.npos || lower.find(kErrorViewName) != lower.npos) &&
         std::ranges::none_of(script.statements, takes_name);
}

void add_error_view(Program& program, Catalog& catalog) {
  Schema schema;
  Relation relation;
  for (const char* name : {"table_or_view_name", "message", "metadata"}) {
    schema.push_back({name, {TypeId::Varchar}, false});
    relation.names.push_back({name});
  }
  program.error_table = program.tables.size();
  program.tables.push_back({.name = "feldera_error_table",
                            .schema = schema,
                            .defaults = std::vector<Value>(schema.size()),
                            .append_only = true});
  relation.node = make_scan(*program.error_table, schema);
  program.views.push_back({.name = kErrorViewName,
                           .schema = schema,
                           .root = relation.node,
                           .ordered_root = relation.node,
                           .built_in = true});
  catalog.add({kErrorViewName}, std::move(relation));
}

}  // namespace frun::binder
