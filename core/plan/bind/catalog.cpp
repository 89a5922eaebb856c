#include "core/plan/bind/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "core/plan/bind/faults.hpp"

namespace frun::binder {

void Relation::rename(const ast::Names& columns, const ast::Name& owner) {
  if (columns.empty()) return;
  if (columns.size() != names.size()) {
    throw DiagnosticError(owner.span,
                          fmt::format("the column list of \"{}\" has length {}, but it needs {}",
                                      owner.text, columns.size(), names.size()));
  }
  require_distinct(columns, fmt::format("the column list of \"{}\"", owner.text));
  names = columns;
}

Relation& Catalog::add(const ast::Name& name, Relation relation) {
  const auto [entry, added] = relations_.emplace(name.text, std::move(relation));
  if (!added) throw DiagnosticError(name.span, fmt::format("\"{}\" is defined twice", name.text));
  return entry->second;
}

const Relation& Catalog::find(const ast::Name& name) const {
  for (const Catalog* catalog = this; catalog; catalog = catalog->outer_) {
    const auto found = catalog->relations_.find(name.text);
    if (found == catalog->relations_.end()) continue;
    if (!found->second.node) abandon();
    return found->second;
  }
  std::vector<std::string> known;
  for (const Catalog* catalog = this; catalog; catalog = catalog->outer_) {
    if (catalog->announced_.contains(name.text)) {
      throw DiagnosticError(name.span,
                            fmt::format("\"{}\" is used before it is defined", name.text),
                            "a query can read only what is defined above it");
    }
    if (const auto found = catalog->withheld_.find(name.text); found != catalog->withheld_.end()) {
      throw DiagnosticError(name.span, found->second);
    }
    for (const auto& entry : catalog->relations_) known.push_back(entry.first);
  }
  std::ranges::sort(known);
  throw DiagnosticError(name.span, fmt::format("there is no table or view \"{}\"", name.text),
                        did_you_mean(name.text, known));
}

void require_distinct(const ast::Names& columns, std::string_view place, std::string hint) {
  std::unordered_set<std::string_view> seen;
  for (const ast::Name& column : columns) {
    if (seen.insert(column.text).second) continue;
    throw DiagnosticError(column.span,
                          fmt::format("column \"{}\" appears twice in {}", column.text, place),
                          std::move(hint));
  }
}

}  // namespace frun::binder
