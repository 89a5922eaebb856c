#include "core/plan/bind/query.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/functions/coercion.hpp"
#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/literals.hpp"
#include "core/plan/bind/recursion.hpp"
#include "core/plan/bind/select.hpp"
#include "core/plan/bind/types.hpp"
#include "core/plan/bind/values.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

NodePtr combine(const ast::SetOperation& operation, std::vector<NodePtr> inputs) {
  if (operation.kind == ast::SetOperation::Kind::Intersect) {
    return make_set(operation.all ? SetKind::IntersectAll : SetKind::Intersect, std::move(inputs));
  }
  if (operation.kind == ast::SetOperation::Kind::Except) {
    return make_set(operation.all ? SetKind::ExceptAll : SetKind::Except, std::move(inputs));
  }
  NodePtr all = make_union(std::move(inputs));
  return operation.all ? all : make_set(SetKind::Distinct, {all});
}

Relation bind_set_operation(const Context& context, const ast::SetOperation& operation) {
  constexpr std::string_view kNames[] = {"UNION", "INTERSECT", "EXCEPT"};
  CommonTypes common(kNames[static_cast<size_t>(operation.kind)]);
  Relation result;
  std::vector<NodePtr> inputs;
  FaultList faults;
  for (const ast::Query* operand : operation.operands) {
    faults.attempt([&] {
      Relation relation = bind_query(context, *operand).relation;
      common.add(relation.node->schema, operand->span);
      if (inputs.empty()) result.names = std::move(relation.names);
      inputs.push_back(std::move(relation.node));
    });
  }
  faults.throw_if_any();
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = cast_columns(inputs[i], common.schema(), operation.operands[i]->span);
  }
  result.node = combine(operation, std::move(inputs));
  return result;
}

/// Orders the result of anything but a plain SELECT, as SELECT * over it would.
BoundQuery order_result(const Context& context, Relation relation, const ast::Query& query) {
  if (query.order_by.empty()) return {relation, relation.node};
  const ast::Expr star{ast::Star{}, query.span};
  BoundQuery ordered = bind_select(context, {.items = {{&star}}},
                                   {relation.node, Scope(nullptr, relation.names)}, query.order_by);
  ordered.relation = std::move(relation);
  return ordered;
}

BoundQuery bind_body(const Context& context, const ast::Query& query) {
  if (const auto* select = std::get_if<ast::Select>(&query.body)) {
    return bind_select(context, *select, bind_from(context, select->from), query.order_by);
  }
  if (const auto* values = std::get_if<ast::Values>(&query.body)) {
    return order_result(context, bind_values(context, *values, query.span), query);
  }
  if (const auto* operation = std::get_if<ast::SetOperation>(&query.body)) {
    return order_result(context, bind_set_operation(context, *operation), query);
  }
  BoundQuery inner = bind_query(context, *std::get<const ast::Query*>(query.body));
  return query.order_by.empty() ? inner : order_result(context, inner.relation, query);
}

BoundQuery bind_with(const Context& outer, const ast::Query& query) {
  Catalog catalog(&outer.catalog);
  const Context context = outer.with(catalog);
  for (const ast::CommonTable& table : query.with->tables) catalog.announce(table.name.text);
  FaultList faults;
  for (const ast::CommonTable& table : query.with->tables) {
    Relation bound;
    faults.attempt([&] {
      Relation relation = query.with->recursive ? bind_recursive_table(context, table)
                                                : bind_query(context, *table.query).relation;
      relation.rename(table.columns, table.name);
      bound = std::move(relation);
    });
    faults.attempt([&] { catalog.add(table.name, std::move(bound)); });
  }
  BoundQuery result;
  faults.attempt([&] { result = bind_body(context, query); });
  faults.throw_if_any();
  return result;
}

uint64_t bind_row_count(const Context& context, const ast::Expr& expr, std::string_view clause) {
  const ExprPtr count = bind_constant(context, expr, clause);
  if (is_exact(count->type) && count->type.scale == 0) {
    const Value value = constant_value(*make_cast(count, kBigIntType, expr.span), expr.span);
    const auto* number = std::get_if<int64_t>(&value);
    if (number && *number >= 0) return *number;
  }
  throw DiagnosticError(expr.span, fmt::format("{} needs an integer that is not negative", clause));
}

void apply_limit(const Context& context, const ast::Limit& limit, BoundQuery& query) {
  TopNNode top{{.order = query.order_by}};
  if (limit.count) top.limit = bind_row_count(context, *limit.count, "LIMIT");
  if (limit.offset) top.offset = bind_row_count(context, *limit.offset, "OFFSET");
  if (!top.limit && top.offset == 0) return;
  query.ordered_root = top.limit == 0
                           ? make_filter(query.ordered_root, {make_constant(kBooleanType, false)})
                           : make_top_n(std::move(top), query.ordered_root);
  query.relation.node =
      select_columns(query.ordered_root, first_columns(query.relation.names.size()));
}

}  // namespace

void CommonTypes::add(const Schema& columns, const Span& span) {
  if (schema_.empty()) schema_ = columns;
  if (columns.size() != schema_.size()) {
    throw DiagnosticError(span, fmt::format("the parts of {} differ in their number of columns: "
                                            "{} here, {} before",
                                            construct_, columns.size(), schema_.size()));
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].type == schema_[i].type) continue;
    schema_[i].type = unify(schema_[i].type, columns[i].type,
                            fmt::format("column {} of {}", i + 1, construct_), span);
  }
}

BoundQuery bind_query(const Context& context, const ast::Query& query) {
  const Limits::Level level(context.limits, query.span);
  context.limits.count_binding(query);
  BoundQuery bound = query.with ? bind_with(context, query) : bind_body(context, query);
  if (query.limit) apply_limit(context, *query.limit, bound);
  context.limits.check(bound.relation.node, query.span);
  return bound;
}

NodePtr cast_columns(const NodePtr& node, const Schema& target, const Span& span) {
  if (std::ranges::equal(node->schema, target, {}, &Field::type, &Field::type)) return node;
  std::vector<ExprPtr> exprs;
  std::vector<std::string> names;
  for (size_t i = 0; i < target.size(); ++i) {
    exprs.push_back(make_cast(column_of(node->schema, i), target[i].type, span));
    names.push_back(node->schema[i].name);
  }
  return make_project(node, std::move(exprs), names);
}

std::vector<std::string> texts_of(const ast::Names& names) {
  std::vector<std::string> texts;
  texts.reserve(names.size());
  for (const ast::Name& name : names) texts.push_back(name.text);
  return texts;
}

ast::Name unnamed_column(size_t position, const Span& span) {
  return {fmt::format("EXPR${}", position), false, span};
}

}  // namespace frun::binder
