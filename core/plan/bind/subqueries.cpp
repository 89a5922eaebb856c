#include <fmt/core.h>

#include "core/plan/bind/correlation.hpp"
#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/build.hpp"
#include "core/sql/tokenizer.hpp"

// The part of ExprBinder that binds subqueries. subquery_join.hpp computes them.

namespace frun::binder {
namespace {

using SubqueryKind = ast::Subquery::Kind;

void require_columns(const Node& query, size_t count, const Span& span) {
  if (query.schema.size() == count) return;
  throw DiagnosticError(span, fmt::format("this subquery must have {} column{}, but it has {}",
                                          count, count == 1 ? "" : "s", query.schema.size()));
}

/// One row, with all rows of `query` as an ARRAY or a MAP.
NodePtr collect_rows(const BoundQuery& query, SubqueryKind kind, const Span& span) {
  const Schema& schema = query.ordered_root->schema;
  AggregateRequest request{.args = columns_of(query.relation.node->schema), .span = span};
  if (kind == SubqueryKind::Map) {
    require_columns(*query.relation.node, 2, span);
    request.name = "map_agg";
  } else {
    request.name = "array_agg";
    if (request.args.size() > 1) {
      require_distinct(query.relation.names, "the query of an ARRAY");
      request.args = {make_row(request.args, texts_of(query.relation.names), span)};
    }
    for (const SortKey& key : query.order_by) {
      request.order_by.push_back({column_of(schema, key.column), key.descending, key.nulls_first});
    }
  }
  const BoundAggregate bound = bind_aggregate_call(request);
  return make_aggregate(
      make_project(query.ordered_root, bound.args), {},
      {{.function = bound.function, .args = first_columns(bound.args.size()), .span = span}});
}

NodePtr bind_subquery(const Context& context, const ast::Subquery& subquery, const Span& span) {
  const BoundQuery query = bind_query(context, *subquery.query);
  if (subquery.kind == SubqueryKind::Array || subquery.kind == SubqueryKind::Map) {
    return collect_rows(query, subquery.kind, span);
  }
  if (subquery.kind == SubqueryKind::Scalar) require_columns(*query.relation.node, 1, span);
  return query.relation.node;
}

/// Equal for texts that differ only in spaces, comments and the case of words.
std::string spelling_of(const Span& span) {
  std::string spelling;
  for (const Token& token : tokenize(span.text())) {
    spelling +=
        fmt::format("{} {} {}", static_cast<int>(token.kind), token.value.size(), token.value);
  }
  return spelling;
}

}  // namespace

ExprPtr ExprBinder::bind_form(const ast::Subquery& subquery, const ast::Expr& expr,
                              const Clause& clause) {
  const Span& span = expr.span;
  if (subquery.kind == SubqueryKind::Table) refuse(span, "a TABLE argument");
  if (clause.allows < Allows::Subqueries) {
    throw DiagnosticError(span, fmt::format("a subquery cannot be used in {}", clause.name));
  }
  std::shared_ptr<const Subplan>& plan = (*subplans_)[&subquery];
  if (!plan) {
    Subplan bound = Correlation::bind(
        *this, clause, [&](const Context& inner) { return bind_subquery(inner, subquery, span); });
    bound.spelling = spelling_of(subquery.query->span);
    plan = std::make_shared<Subplan>(std::move(bound));
  }
  SubqueryTerm form{.plan = plan};
  std::vector<ExprPtr> operands = bind_references(*this, clause, *plan);
  const Schema& columns = plan->node->schema;
  if (!subquery.operand) {
    const bool exists = subquery.kind == SubqueryKind::Exists;
    if (exists) form.kind = SubqueryTerm::Kind::Exists;
    return terms_.add(
        {form, std::move(operands), exists ? DataType{TypeId::Boolean} : columns[0].type, span});
  }

  // ALL holds unless the opposite comparison holds for ANY.
  const bool all = subquery.kind == SubqueryKind::All;
  form.kind = SubqueryTerm::Kind::Any;
  form.comparison = all ? opposite_comparison(subquery.comparison) : subquery.comparison;
  Comparand left = bind_comparand(*subquery.operand, clause);
  if (columns.size() == 1 && columns[0].type.id == TypeId::Row) left = {{left.value(span)}};
  require_columns(*plan->node, left.fields.size(), subquery.query->span);
  // For the faults of types.
  compare_fields(form.comparison, left.fields, columns_of(columns), span);
  operands.insert(operands.end(), left.fields.begin(), left.fields.end());
  const ExprPtr any = terms_.add({form, std::move(operands), {TypeId::Boolean}, span});
  return all != subquery.negated ? make_not(any, span) : any;
}

}  // namespace frun::binder
