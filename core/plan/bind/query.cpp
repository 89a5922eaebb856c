#include "core/plan/bind/query.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/literals.hpp"
#include "core/plan/bind/recursion.hpp"
#include "core/plan/bind/refusals.hpp"
#include "core/plan/bind/select.hpp"
#include "core/plan/bind/types.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

/// The types that hold each column of several rows, or of several queries.
class CommonTypes {
 public:
  explicit CommonTypes(std::string_view construct) : construct_(construct) {}

  void add(const Schema& columns, const Span& span) {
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

  const Schema& schema() const { return schema_; }

 private:
  std::string_view construct_;
  Schema schema_;
};

ast::Exprs cells_of_row(const ast::Expr* row) {
  const auto* list = std::get_if<ast::Constructor>(&row->node);
  const bool is_row = list && list->kind == ast::Constructor::Kind::Row && !list->items.empty();
  return is_row ? list->items : ast::Exprs{row};
}

Relation bind_values(const Context& context, const ast::Values& values, const Span& span) {
  CommonTypes common("VALUES");
  std::vector<std::vector<ExprPtr>> bound;
  for (const ast::Expr* row : values.rows) {
    std::vector<ExprPtr>& cells = bound.emplace_back();
    Schema columns;
    for (const ast::Expr* cell : cells_of_row(row)) {
      cells.push_back(bind_constant(context, *cell, "VALUES"));
      columns.push_back({unnamed_column(columns.size(), span).text, cells.back()->type});
    }
    common.add(columns, row->span);
  }

  const Schema& schema = common.schema();
  std::vector<WeightedRow> rows(bound.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const ast::Exprs cells = cells_of_row(values.rows[row]);
    for (size_t i = 0; i < schema.size(); ++i) {
      const ExprPtr value = make_cast(bound[row][i], schema[i].type, cells[i]->span);
      rows[row].values.push_back(constant_value(*value, cells[i]->span));
    }
  }
  Relation relation{make_values(schema, std::move(rows))};
  for (size_t i = 0; i < schema.size(); ++i) relation.names.push_back(unnamed_column(i, span));
  return relation;
}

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
    check_supported(*select);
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

}  // namespace

BoundQuery bind_query(const Context& context, const ast::Query& query) {
  const Limits::Level level(context.limits, query.span);
  check_supported(query);
  BoundQuery bound = query.with ? bind_with(context, query) : bind_body(context, query);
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

ast::Name unnamed_column(size_t position, const Span& span) {
  return {fmt::format("EXPR${}", position), false, span};
}

}  // namespace frun::binder
