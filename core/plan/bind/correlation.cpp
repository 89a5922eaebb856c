#include "core/plan/bind/correlation.hpp"

#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

/// Within a subquery, no alias of the enclosing query hides one of its columns.
Clause seen_from_subquery(Clause clause) {
  if (clause.alias_rank == AliasRank::First) clause.alias_rank = AliasRank::AfterColumns;
  return clause;
}

}  // namespace

Correlation::Correlation(ExprBinder& binder, const Clause& clause)
    : binder_(binder),
      clause_(seen_from_subquery(clause)),
      query_(binder.context().limits.new_query()) {}

Subplan Correlation::bind(ExprBinder& binder, const Clause& clause,
                          const std::function<NodePtr(const Context&)>& bind_inner) {
  Correlation correlation(binder, clause);
  Context inner = binder.context();
  inner.outer = &correlation;
  Subplan plan{bind_inner(inner), correlation.query_};
  plan.references.resize(correlation.references_.size());
  for (const size_t index : correlation.read_) {
    plan.references[index] = correlation.references_[index];
  }
  plan.expanded = std::move(correlation.expanded_);
  plan.sources = std::move(correlation.sources_);
  return plan;
}

ast::Exprs Correlation::expand(const ast::Expr& table) {
  const auto& name = std::get<ast::Name>(table.node);
  if (!binder_.scope().has_table(name)) {
    return binder_.context().outer ? binder_.context().outer->expand(table) : ast::Exprs();
  }
  ast::Exprs references;
  for (Scope::Column& column : binder_.scope().expand(&name)) {
    column.name.span = table.span;
    expanded_.push_back(
        std::make_shared<ast::Expr>(ast::Expr{ast::Member{&table, column.name}, table.span}));
    references.push_back(expanded_.back().get());
  }
  return references;
}

Term Correlation::capture(const ast::Expr& reference) {
  const ExprPtr value = binder_.bind(reference, clause_);
  const size_t index = intern(values_, value);
  if (index == references_.size()) {
    references_.push_back(&reference);
    // A grouping set may yet make it NULL.
    row_.push_back({"outer", value->type, true});
  }
  return {OuterTerm{index}, {}, value->type, reference.span};
}

bool Correlation::takes_aggregate(const std::vector<size_t>& indexes) const {
  const std::vector<ExprPtr> values = pick(values_, indexes);
  const std::vector<size_t> farther = binder_.only_outer_values(values);
  if (!farther.empty()) return binder_.context().outer->takes_aggregate(farther);
  for (const ExprPtr& value : values) {
    if (binder_.terms().has<AggregateTerm, GroupingTerm, WindowTerm>(value)) return false;
  }
  return clause_.allows >= Allows::Aggregates;
}

NodePtr Correlation::read(size_t index) {
  read_.push_back(index);
  return make_outer_row(query_, row_, {index});
}

void Correlation::add_source(const NodePtr& rows) {
  for (Correlation* query = this; query; query = query->binder_.context().outer) {
    query->sources_.push_back(rows);
  }
}

std::vector<ExprPtr> bind_references(ExprBinder& binder, const Clause& clause,
                                     const Subplan& plan) {
  std::vector<ExprPtr> operands;
  operands.reserve(plan.references.size());
  for (const ast::Expr* reference : plan.references) {
    operands.push_back(reference ? binder.bind(*reference, seen_from_subquery(clause))
                                 : make_constant({}, {}));
  }
  return operands;
}

}  // namespace frun::binder
