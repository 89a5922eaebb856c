#include "core/plan/bind/from.hpp"

#include <fmt/core.h>

#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/bind/refusals.hpp"
#include "core/plan/bind/types.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

JoinKind join_kind(const ast::Join& join) {
  switch (join.kind) {
    case ast::Join::Kind::Left: return JoinKind::Left;
    case ast::Join::Kind::Right: return JoinKind::Right;
    case ast::Join::Kind::Full: return JoinKind::Full;
    default: return JoinKind::Inner;
  }
}

/// A column that USING or NATURAL equates, numbered in the join's output.
struct SharedColumn {
  ast::Name name;
  size_t left;
  size_t right;
};

std::vector<SharedColumn> shared_columns(const ast::Join& join, const Input& left,
                                         const Input& right) {
  ast::Names names = join.using_columns;
  require_distinct(names, "USING");
  if (join.natural) {
    for (Scope::Column& column : left.scope.expand(nullptr)) {
      column.name.span = join.keywords;
      if (right.scope.find(nullptr, column.name)) names.push_back(column.name);
    }
  }
  std::vector<SharedColumn> shared;
  for (const ast::Name& name : names) {
    const size_t in_left = left.scope.get(nullptr, name).index;
    const size_t in_right = right.scope.get(nullptr, name).index;
    shared.push_back({name, in_left, left.node->schema.size() + in_right});
  }
  return shared;
}

/// The one value that stands for both sides of a shared column.
ExprPtr merged_value(const Node& join, JoinKind kind, const SharedColumn& column) {
  const Span& span = column.name.span;
  const ExprPtr left = column_of(join.schema, column.left, span);
  const ExprPtr right = column_of(join.schema, column.right, span);
  const DataType type =
      unify(left->type, right->type, fmt::format("column \"{}\"", column.name.text), span);
  if (kind == JoinKind::Full) return make_call("coalesce", {left, right}, span);
  return make_cast(kind == JoinKind::Right ? right : left, type, span);
}

/// Makes each shared column one, which is computed only if neither side's will do.
void merge_columns(Input& joined, JoinKind kind, const std::vector<SharedColumn>& shared) {
  const Schema& schema = joined.node->schema;
  std::vector<ExprPtr> exprs;
  for (size_t i = 0; i < schema.size(); ++i) exprs.push_back(column_of(schema, i));
  std::vector<Scope::Column> merged;
  for (const SharedColumn& column : shared) {
    const ExprPtr value = merged_value(*joined.node, kind, column);
    const bool computed = value->kind != ExprKind::Column;
    merged.push_back({.name = column.name, .index = computed ? exprs.size() : value->column});
    if (computed) exprs.push_back(value);
  }
  if (exprs.size() > schema.size()) joined.node = make_project(joined.node, std::move(exprs));
  joined.scope.merge(std::move(merged));
}

Input join_inputs(const Context& context, const ast::Join& join, Input left, const Input& right) {
  if (join.kind != ast::Join::Kind::Cross && !join.on && !join.natural &&
      join.using_columns.empty()) {
    throw DiagnosticError(join.keywords, "this join has no ON or USING",
                          "write CROSS JOIN to pair every row with every other");
  }
  const std::vector<SharedColumn> shared = shared_columns(join, left, right);
  const Schema both = join_input_schema(*left.node, *right.node);
  Input joined{.scope = std::move(left.scope)};
  joined.scope.append(right.scope, left.node->schema.size());

  std::vector<ExprPtr> conjuncts;
  if (join.on) conjuncts = ExprBinder(context, joined.scope, both).bind_conjuncts(*join.on, {"ON"});
  for (const SharedColumn& column : shared) {
    const Span& span = column.name.span;
    conjuncts.push_back(make_call(
        "=", {column_of(both, column.left, span), column_of(both, column.right, span)}, span));
  }
  joined.node = make_join(join_kind(join), left.node, right.node, std::move(conjuncts));
  if (!shared.empty()) merge_columns(joined, join_kind(join), shared);
  context.limits.check(joined.node, join.keywords);
  return joined;
}

Input bind_join(const Context& context, const ast::Join& join) {
  Input left = bind_from(context, join.left);
  return join_inputs(context, join, std::move(left), bind_from(context, join.right));
}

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
  if (!source) return {make_values({}, {WeightedRow{}})};
  const Limits::Level level(context.limits, source->span);
  check_supported(*source);
  if (const auto* named = std::get_if<ast::NamedSource>(&source->node)) {
    return as_input(context.catalog.find(named->name), *source, &named->name);
  }
  if (const auto* derived = std::get_if<ast::DerivedSource>(&source->node)) {
    return as_input(bind_query(context, *derived->query).relation, *source);
  }
  Input joined = bind_join(context, std::get<ast::Join>(source->node));
  if (source->alias) return as_input(as_relation(joined), *source);
  return joined;
}

}  // namespace frun::binder
