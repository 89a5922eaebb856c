#include "core/plan/bind/from.hpp"

#include "core/plan/bind/correlation.hpp"
#include "core/plan/bind/joins.hpp"
#include "core/plan/bind/pivot.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/bind/refusals.hpp"
#include "core/plan/bind/table_functions.hpp"
#include "core/plan/bind/unnest.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

/// The columns that `*` gives.
Relation as_relation(const Input& input) {
  Relation relation;
  std::vector<ExprPtr> exprs;
  for (const Scope::Column& column : input.scope.expand(nullptr)) {
    exprs.push_back(column_of(input.node->schema, column.index));
    relation.names.push_back(column.name);
  }
  relation.node = make_project(input.node, std::move(exprs));
  return relation;
}

Input as_input(Relation relation, const ast::Source& source, const ast::Name* own_name = nullptr) {
  if (source.alias) relation.rename(source.column_aliases, *source.alias);
  return {relation.node, Scope(source.alias ? source.alias : own_name, relation.names)};
}

}  // namespace

Input bind_from(const Context& context, const ast::Source* source) {
  if (!source) return {make_unit_row()};
  const Limits::Level level(context.limits, source->span);
  check_supported(*source);
  if (const auto* named = std::get_if<ast::NamedSource>(&source->node)) {
    const Relation& relation = context.catalog.find(named->name);
    if (context.outer) context.outer->add_source(relation.node);
    return as_input(relation, *source, &named->name);
  }
  if (const auto* derived = std::get_if<ast::DerivedSource>(&source->node)) {
    return as_input(bind_query(context, *derived->query).relation, *source);
  }
  if (const auto* unnest = std::get_if<ast::Unnest>(&source->node)) {
    return as_input(bind_unnest(context, *unnest, *source), *source);
  }
  if (const auto* function = std::get_if<ast::TableFunction>(&source->node)) {
    return as_input(bind_table_function(context, *function, source->span), *source);
  }
  if (const auto* pivot = std::get_if<ast::Pivot>(&source->node)) {
    return as_input(bind_pivot(context, *pivot, source->span), *source);
  }
  if (const auto* unpivot = std::get_if<ast::Unpivot>(&source->node)) {
    return as_input(bind_unpivot(context, *unpivot, source->span), *source);
  }
  Input joined = bind_join(context, std::get<ast::Join>(source->node));
  if (source->alias) return as_input(as_relation(joined), *source);
  return joined;
}

}  // namespace frun::binder
