#include "core/plan/bind/pivot.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/plan/bind/aggregation.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

std::vector<ExprPtr> named_columns(const Input& input, const ast::Names& names) {
  std::vector<ExprPtr> columns;
  columns.reserve(names.size());
  for (const ast::Name& name : names) {
    columns.push_back(
        column_of(input.node->schema, input.scope.get(nullptr, name).index, name.span));
  }
  return columns;
}

/// The columns of `*`, but for those in `mentioned`, which is sorted.
std::vector<Scope::Column> unmentioned(const Input& input, const std::vector<size_t>& mentioned) {
  std::vector<Scope::Column> columns = input.scope.expand(nullptr);
  std::erase_if(columns, [&](const Scope::Column& column) {
    return std::ranges::binary_search(mentioned, column.index);
  });
  return columns;
}

void require_length(size_t length, const ast::Names& names, const Span& span) {
  if (length == names.size()) return;
  throw DiagnosticError(span, fmt::format("this list has length {}, but the one of \"{}\" has {}",
                                          length, names[0].text, names.size()));
}

/// A constant for each of the `axes`.
std::vector<ExprPtr> bind_labels(const Context& context, const ast::Expr& list,
                                 const ast::Names& axes) {
  const ast::Exprs items = items_of(list);
  require_length(items.size(), axes, list.span);
  std::vector<ExprPtr> labels;
  labels.reserve(items.size());
  for (const ast::Expr* item : items) labels.push_back(bind_constant(context, *item, "a label"));
  return labels;
}

void append_word(std::string& name, std::string_view word) {
  name += name.empty() ? "" : "_";
  name += word;
}

ast::Name pivoted_name(const ast::Item& value, const ast::Item& aggregate) {
  ast::Name name = value.alias ? *value.alias : ast::Name{"", true, value.expr->span};
  for (const ast::Expr* item : value.alias ? ast::Exprs() : items_of(*value.expr)) {
    append_word(name.text, item->span.text());
  }
  if (aggregate.alias) {
    append_word(name.text, aggregate.alias->text);
    name.quoted |= aggregate.alias->quoted;
  }
  return name;
}

std::vector<ExprPtr> unpivot_labels(const Context& context, const ast::Unpivot& unpivot,
                                    const ast::Unpivot::Value& value) {
  if (value.label) return bind_labels(context, *value.label, unpivot.axes);
  std::string label;
  for (const ast::Name& column : value.columns) append_word(label, column.text);
  return std::vector(unpivot.axes.size(), make_constant({TypeId::Varchar}, label));
}

}  // namespace

Relation bind_pivot(const Context& context, const ast::Pivot& pivot, const Span& span) {
  const Input input = bind_from(context, pivot.input);
  Limits::check_width(pivot.values.size() * pivot.aggregates.size(), span);
  ExprBinder binder(context, input.scope, input.node->schema);
  const std::vector<ExprPtr> axes = named_columns(input, pivot.axes);
  std::vector<ExprPtr> cells;
  ast::Names cell_names;
  for (const ast::Item& value : pivot.values) {
    Clause clause{"PIVOT", Allows::Aggregates};
    clause.filter =
        compare_fields("=", axes, bind_labels(context, *value.expr, pivot.axes), value.expr->span);
    for (const ast::Item& aggregate : pivot.aggregates) {
      cells.push_back(binder.bind(*aggregate.expr, clause));
      cell_names.push_back(pivoted_name(value, aggregate));
      const Term* term = binder.terms().find(*cells.back());
      if (!term || !term->is<AggregateTerm>()) {
        throw DiagnosticError(aggregate.expr->span, "PIVOT needs a call of an aggregate function");
      }
    }
  }

  std::vector<ExprPtr> mentioned = cells;
  mentioned.insert(mentioned.end(), axes.begin(), axes.end());
  Relation relation;
  Grouping grouping;
  for (const Scope::Column& column : unmentioned(input, binder.terms().reach(mentioned).columns)) {
    grouping.add_key(binder.bind_column(column, span));
    relation.names.push_back(column.name);
  }
  Rows rows(binder, input.node);
  const Groups groups = make_groups(rows, binder.terms(), std::move(grouping), span);
  std::vector<size_t> columns = first_columns(relation.names.size());
  for (const ExprPtr& cell : cells) columns.push_back(groups.values.at(cell->column));
  relation.names.insert(relation.names.end(), cell_names.begin(), cell_names.end());
  relation.node = select_columns(groups.node, columns);
  return relation;
}

Relation bind_unpivot(const Context& context, const ast::Unpivot& unpivot, const Span& span) {
  const Input input = bind_from(context, unpivot.input);
  std::vector<size_t> mentioned;
  for (const ast::Unpivot::Value& value : unpivot.values) {
    require_length(value.columns.size(), unpivot.measures, value.columns[0].span);
    for (const ExprPtr& column : named_columns(input, value.columns)) {
      mentioned.push_back(column->column);
    }
  }
  Relation relation;
  std::vector<ExprPtr> kept;
  for (const Scope::Column& column : unmentioned(input, sorted_set(std::move(mentioned)))) {
    kept.push_back(column_of(input.node->schema, column.index));
    relation.names.push_back(column.name);
  }
  relation.names.insert(relation.names.end(), unpivot.axes.begin(), unpivot.axes.end());
  relation.names.insert(relation.names.end(), unpivot.measures.begin(), unpivot.measures.end());
  require_distinct(relation.names, "the result of UNPIVOT");
  Limits::check_branches(unpivot.values.size(), relation.names.size(), "values of UNPIVOT", span);

  const std::vector<std::string> names = texts_of(relation.names);
  CommonTypes common("UNPIVOT");
  std::vector<NodePtr> branches;
  for (const ast::Unpivot::Value& value : unpivot.values) {
    std::vector<ExprPtr> exprs = kept;
    std::ranges::move(unpivot_labels(context, unpivot, value), std::back_inserter(exprs));
    std::ranges::move(named_columns(input, value.columns), std::back_inserter(exprs));
    branches.push_back(make_project(input.node, std::move(exprs), names));
    common.add(branches.back()->schema, value.columns[0].span);
  }
  for (NodePtr& branch : branches) branch = cast_columns(branch, common.schema(), span);
  relation.node = branches.size() == 1 ? branches[0] : make_union(std::move(branches));
  if (unpivot.include_nulls) return relation;

  std::vector<ExprPtr> has_value;
  for (size_t column = names.size() - unpivot.measures.size(); column < names.size(); ++column) {
    has_value.push_back(make_is_not_null(column_of(relation.node->schema, column)));
  }
  relation.node = make_filter(relation.node, {make_or(std::move(has_value))});
  return relation;
}

}  // namespace frun::binder
