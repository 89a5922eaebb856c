#include "core/plan/bind/definition_list.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <set>

namespace frun::binder {
namespace {

void note_properties(const ast::Properties& properties, Definition& definition) {
  if (properties.empty()) return;
  definition.properties = properties.front().key.span;
  definition.properties.end = properties.back().value_span.end;
  std::set<std::string> settings;
  for (const ast::Property& property : properties) {
    const std::string& key = property.key.text;
    if (key == "connectors" || key == "expected_size" || key == "skip_unused_columns") continue;
    settings.insert(fmt::format("'{}' = '{}'", key, property.value->text()));
  }
  definition.settings = absl::StrJoin(settings, ", ");
}

}  // namespace

std::vector<Definition> list_definitions(const ast::Script& script) {
  using Kind = Definition::Kind;
  std::vector<Definition> definitions;
  for (const ast::Statement& statement : script.statements) {
    const auto add = [&](Kind kind) -> Definition& {
      return definitions.emplace_back(Definition{kind, statement.name.text, statement.span});
    };
    const ast::Statement::Node& node = statement.node;
    if (const auto* table = std::get_if<ast::CreateTable>(&node)) {
      note_properties(table->properties, add(Kind::Table));
    } else if (const auto* view = std::get_if<ast::CreateView>(&node)) {
      note_properties(view->properties, add(Kind::View));
    } else if (const auto* lateness = std::get_if<ast::SetLateness>(&node)) {
      add(Kind::Lateness).settings = fmt::format(".\"{}\"", lateness->column.text);
    } else if (std::holds_alternative<ast::CreateType>(node)) {
      add(Kind::Type);
    } else if (std::holds_alternative<ast::CreateFunction>(node)) {
      add(Kind::Function);
    } else if (std::holds_alternative<ast::DeclareRecursiveView>(node)) {
      add(Kind::Declaration);
    }
  }
  return definitions;
}

}  // namespace frun::binder
