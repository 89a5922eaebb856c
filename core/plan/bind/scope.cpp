#include "core/plan/bind/scope.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/sql/diagnostic.hpp"

namespace frun::binder {
namespace {

bool is_reached(const Scope::Column& column, const ast::Name* table) {
  return table ? column.table == table->text : !column.merged;
}

std::string ambiguity_hint(const Scope::Column& first, const Scope::Column& second) {
  if (first.table == second.table || first.table.empty() || second.table.empty()) {
    return "give each of the columns its own alias";
  }
  return fmt::format("write {0}.{2} or {1}.{2}", first.table, second.table, first.name.text);
}

}  // namespace

Scope::Scope(const ast::Name* table, const ast::Names& columns) {
  if (table) tables_.push_back(*table);
  for (const ast::Name& name : columns) add({table ? table->text : "", name, columns_.size()});
}

void Scope::add(Column column) {
  by_name_[column.name.text].push_back(columns_.size());
  columns_.push_back(std::move(column));
}

void Scope::append(const Scope& right, size_t offset) {
  for (const ast::Name& table : right.tables_) {
    if (has_table(table)) {
      throw DiagnosticError(table.span, fmt::format("\"{}\" appears twice in FROM", table.text),
                            "give one of them an alias");
    }
    tables_.push_back(table);
  }
  for (Column column : right.columns_) {
    column.index += offset;
    add(std::move(column));
  }
}

void Scope::merge(std::vector<Column> columns) {
  for (const Column& column : columns) {
    for (const size_t same_name : by_name_[column.name.text]) columns_[same_name].merged = true;
  }
  columns.insert(columns.end(), columns_.begin(), columns_.end());
  columns_.clear();
  by_name_.clear();
  for (Column& column : columns) add(std::move(column));
}

const Scope::Column* Scope::find(const ast::Name* table, const ast::Name& name) const {
  const auto candidates = by_name_.find(name.text);
  if (candidates == by_name_.end()) return nullptr;
  const Column* found = nullptr;
  for (const size_t candidate : candidates->second) {
    const Column& column = columns_[candidate];
    if (!is_reached(column, table)) continue;
    if (found) {
      throw DiagnosticError(name.span, fmt::format("column \"{}\" is ambiguous", name.text),
                            ambiguity_hint(*found, column));
    }
    found = &column;
  }
  return found;
}

const Scope::Column& Scope::get(const ast::Name* table, const ast::Name& name) const {
  if (const Column* column = find(table, name)) return *column;
  refuse_column(table, name);
}

bool Scope::has_table(const ast::Name& table) const {
  return std::ranges::find(tables_, table.text, &ast::Name::text) != tables_.end();
}

void Scope::refuse_column(const ast::Name* table, const ast::Name& name,
                          std::span<const std::string> other_names) const {
  std::vector<std::string> known;
  for (const Column& column : expand(table)) known.push_back(column.name.text);
  known.insert(known.end(), other_names.begin(), other_names.end());
  std::string hint = did_you_mean(name.text, known);
  if (hint.empty() && name.quoted && !table) hint = "a string takes single quotes";
  const std::string owner = table ? fmt::format("\"{}\" has", table->text) : "there is";
  throw DiagnosticError(name.span, fmt::format("{} no column \"{}\"", owner, name.text), hint);
}

std::vector<Scope::Column> Scope::expand(const ast::Name* table) const {
  if (table) require_table(*table);
  std::vector<Column> reached;
  for (const Column& column : columns_) {
    if (is_reached(column, table)) reached.push_back(column);
  }
  return reached;
}

void Scope::require_table(const ast::Name& table) const {
  std::vector<std::string> known;
  for (const ast::Name& candidate : tables_) {
    if (candidate.text == table.text) return;
    known.push_back(candidate.text);
  }
  throw DiagnosticError(table.span, fmt::format("there is no table \"{}\" in FROM", table.text),
                        did_you_mean(table.text, known));
}

std::string TakenNames::take_free(const std::string& wanted) {
  std::string name = wanted;
  while (next_suffix_.contains(name)) name = wanted + std::to_string(next_suffix_[wanted]++);
  take(name);
  return name;
}

}  // namespace frun::binder
