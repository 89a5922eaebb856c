#include "core/plan/bind/joins.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/plan/bind/asof.hpp"
#include "core/plan/bind/correlation.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/rows.hpp"
#include "core/plan/bind/subquery_join.hpp"
#include "core/plan/bind/types.hpp"
#include "core/plan/build.hpp"
#include "core/plan/decorrelate/dependent_join.hpp"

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
  std::vector<ExprPtr> exprs = columns_of(schema);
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

/// The inputs of a join. The right one may read the left one's row, as the given `query`.
struct Sides {
  Input left;
  Input right;
  std::optional<size_t> query;

  NodePtr join(JoinKind kind, std::vector<ExprPtr> conjuncts) const {
    return query ? make_dependent_join(kind, *query, left.node, right.node, std::move(conjuncts))
                 : make_join(kind, left.node, right.node, std::move(conjuncts));
  }
};

Sides bind_sides(const Context& context, const ast::Join& join) {
  Sides sides{bind_from(context, join.left)};
  const ast::Source& source = *join.right;
  if (!join.apply && !source.lateral && !std::holds_alternative<ast::Unnest>(source.node)) {
    sides.right = bind_from(context, &source);
    return sides;
  }
  const NodePtr left = sides.left.node;
  ExprBinder binder(context, sides.left.scope, left->schema);
  const Clause clause{"FROM", Allows::Subqueries};
  const Subplan plan = Correlation::bind(binder, clause, [&](const Context& inner) {
    sides.right = bind_from(inner, &source);
    return sides.right.node;
  });
  if (!depends_on(*plan.node, plan.query)) return sides;
  if (preserves(join_kind(join), 1)) {
    throw DiagnosticError(join.keywords,
                          "the right side of a RIGHT or FULL join cannot read the left side");
  }
  Rows rows(binder, left);
  const std::vector<ExprPtr> operands = rows.compute(bind_references(binder, clause, plan));
  sides.left.node = rows.node();
  sides.right.node = correlate(plan, sides.left.node, operands, source.span);
  sides.query = plan.query;
  return sides;
}

/// The rows of one side that have no part in `matches`, where its columns start at `offset`, padded
/// to look like them. Whether a row has a match depends only on its `columns`.
NodePtr unmatched_rows(NodePtr side, size_t offset, std::vector<size_t> columns,
                       const NodePtr& matches) {
  const size_t width = side->schema.size();
  std::erase_if(columns,
                [&](size_t column) { return column < offset || column >= offset + width; });
  std::vector<ExprPtr> marked = columns_of(matches->schema, columns);
  marked.push_back(make_constant({TypeId::Boolean}, true));
  for (size_t& column : columns) column -= offset;
  const ExprPtr mark =
      look_up(side, columns, make_set(SetKind::Distinct, {make_project(matches, marked)}));

  std::vector<ExprPtr> padded;
  for (size_t column = 0; column < matches->schema.size(); ++column) {
    const bool own = column >= offset && column < offset + width;
    padded.push_back(own ? column_of(side->schema, column - offset)
                         : make_constant(matches->schema[column].type, {}));
  }
  return make_project(make_filter(side, {make_is_null(mark)}), std::move(padded));
}

/// A join whose condition has terms: the pairs that satisfy it, and then the rows that have none.
NodePtr join_with_terms(const ExprBinder& binder, JoinKind kind, const Sides& sides,
                        const std::vector<ExprPtr>& conjuncts) {
  const NodePtr pairs = sides.join(JoinKind::Inner, {});
  Rows rows(binder, pairs);
  rows.filter(conjuncts);
  const std::vector<size_t> all = first_columns(pairs->schema.size());
  NodePtr matches = select_columns(rows.node(), all);
  if (kind == JoinKind::Inner) return matches;

  const std::vector<size_t> decisive = sides.query ? all : binder.terms().reach(conjuncts).columns;
  const NodePtr& left = sides.left.node;
  std::vector<NodePtr> parts{matches};
  if (preserves(kind, 0)) parts.push_back(unmatched_rows(left, 0, decisive, matches));
  if (preserves(kind, 1)) {
    parts.push_back(unmatched_rows(sides.right.node, left->schema.size(), decisive, matches));
  }
  return make_union(std::move(parts));
}

}  // namespace

Input bind_join(const Context& context, const ast::Join& join) {
  Sides sides = bind_sides(context, join);
  if (join.kind != ast::Join::Kind::Cross && !join.apply && !join.on && !join.natural &&
      join.using_columns.empty()) {
    throw DiagnosticError(join.keywords, "this join has no ON or USING",
                          "write CROSS JOIN to pair every row with every other");
  }
  const JoinKind kind = join_kind(join);
  const std::vector<SharedColumn> shared = shared_columns(join, sides.left, sides.right);
  const Schema both = join_input_schema(*sides.left.node, *sides.right.node);
  Input joined{.scope = std::move(sides.left.scope)};
  joined.scope.append(sides.right.scope, sides.left.node->schema.size());

  ExprBinder binder(context, joined.scope, both);
  std::vector<ExprPtr> conjuncts;
  if (join.on) conjuncts = binder.bind_conjuncts(*join.on, {"ON", Allows::Subqueries});
  for (const SharedColumn& column : shared) {
    const Span& span = column.name.span;
    conjuncts.push_back(make_call(
        "=", {column_of(both, column.left, span), column_of(both, column.right, span)}, span));
  }
  if (join.match_condition) {
    const ExprPtr match = binder.bind(*join.match_condition, {"MATCH_CONDITION"});
    if (sides.query || !binder.terms().empty())
      refuse(join.keywords, "ASOF JOIN with LATERAL or a subquery");
    joined.node = make_asof_join(kind, sides.left.node, sides.right.node, conjuncts, match);
  } else if (binder.terms().empty()) {
    joined.node = sides.join(kind, std::move(conjuncts));
  } else {
    joined.node = join_with_terms(binder, kind, sides, conjuncts);
  }
  if (!shared.empty()) merge_columns(joined, kind, shared);
  context.limits.check(joined.node, join.keywords);
  return joined;
}

}  // namespace frun::binder
