#include "core/plan/bind/subquery_join.hpp"

#include <algorithm>

#include "core/functions/coercion.hpp"
#include "core/plan/bind/comparisons.hpp"
#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/subquery_faults.hpp"
#include "core/plan/build.hpp"
#include "core/plan/decorrelate/dependent_join.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun::binder {
namespace {

ExprPtr boolean_constant(Value value) { return make_constant(kBooleanType, std::move(value)); }

NodePtr distinct_values(const NodePtr& rows, std::vector<ExprPtr> exprs,
                        const std::vector<std::string>& names = {}) {
  return make_set(SetKind::Distinct, {make_project(rows, std::move(exprs), names)});
}

ExprPtr any_is_null(const std::vector<ExprPtr>& values) {
  std::vector<ExprPtr> tests;
  for (const ExprPtr& value : values) {
    if (value->nullable) tests.push_back(make_is_null(value));
  }
  return make_or(std::move(tests));
}

/// TRUE where `holds` is, else NULL where `unknown` is TRUE, else FALSE.
ExprPtr three_valued(const ExprPtr& holds, const ExprPtr& unknown) {
  return make_case(
      {holds, boolean_constant(true), unknown, boolean_constant({}), boolean_constant(false)});
}

using Computation = std::function<ExprPtr(NodePtr& rows, const std::vector<ExprPtr>& operands)>;

/// Runs `compute` on the different `operands` of the rows where `guard` is TRUE.
ExprPtr compute_where(const ExprPtr& guard, NodePtr& rows, std::vector<ExprPtr> operands,
                      const Computation& compute) {
  for (ExprPtr& operand : operands) {
    if (operand->can_fail) operand = only_if(guard, operand);
  }
  const std::vector<size_t> columns = ensure_columns(rows, operands);
  NodePtr asked = make_domain(select_columns(make_filter(rows, {guard}), columns));
  std::vector<ExprPtr> answers = columns_of(asked->schema);
  answers.push_back(compute(asked, answers));
  return look_up(rows, columns, make_project(asked, std::move(answers)));
}

class SubqueryJoin {
 public:
  SubqueryJoin(NodePtr& rows, const Term& term, const std::vector<ExprPtr>& operands)
      : rows_(rows),
        term_(term),
        form_(std::get<SubqueryTerm>(term.form)),
        operands_(operands),
        compared_(operands.begin() + std::ssize(form_.plan->references), operands.end()),
        plan_(correlate(*form_.plan, rows, operands, term.span)) {}

  ExprPtr value() {
    if (form_.kind == SubqueryTerm::Kind::Value) return single_value();
    if (form_.kind == SubqueryTerm::Kind::Exists) return exists(plan_);
    if (is_membership()) return membership();
    const bool by_extremes = compared_.size() == 1 && !form_.comparison.starts_with("is_") &&
                             compared_[0]->type.id != TypeId::Row;
    if (by_extremes) return any_of_extremes();
    const ExprPtr holds = any_pair(plan_, Outcome::True);
    return three_valued(holds, any_pair(plan_, Outcome::Null));
  }

  void filter() {
    if (form_.kind == SubqueryTerm::Kind::Exists) {
      exists(plan_, JoinKind::Inner);
    } else if (is_membership()) {
      find_member(JoinKind::Inner);
    } else {
      const ExprPtr holds = value();
      rows_ = make_filter(rows_, {holds});
    }
  }

 private:
  enum class Outcome : uint8_t { True, Null };
  /// A function and its argument, which is null for COUNT(*).
  using Summary = std::pair<std::string_view, ExprPtr>;

  /// Gives the columns of `right`.
  std::vector<ExprPtr> join(JoinKind kind, const NodePtr& right,
                            std::vector<ExprPtr> conjuncts = {}) {
    const size_t width = rows_->schema.size();
    rows_ = make_dependent_join(kind, form_.plan->query, rows_, right, std::move(conjuncts));
    std::vector<ExprPtr> columns;
    for (size_t column = width; column < rows_->schema.size(); ++column) {
      columns.push_back(column_of(rows_->schema, column, term_.span));
    }
    return columns;
  }

  /// Aggregates over all rows of the subquery.
  std::vector<ExprPtr> summarize(const std::vector<Summary>& summaries) {
    std::vector<ExprPtr> args;
    std::vector<AggregateCall> calls;
    for (const auto& [name, arg] : summaries) {
      AggregateRequest request{.name = name, .span = term_.span};
      if (arg) request.args = {arg};
      const BoundAggregate bound = bind_aggregate_call(request);
      calls.push_back({.function = bound.function, .span = term_.span});
      for (const ExprPtr& operand : bound.args) calls.back().args.push_back(intern(args, operand));
    }
    return join(JoinKind::Left, make_aggregate(make_project(plan_, args), {}, std::move(calls)));
  }

  // What can fault is left to the value's expression where possible, so that CASE guards it.
  ExprPtr single_value() {
    if (const auto* project = std::get_if<ProjectNode>(&plan_->op)) {
      const auto* aggregate = std::get_if<AggregateNode>(&plan_->inputs[0]->op);
      if (aggregate && aggregate->keys.empty()) {
        return inline_columns(project->exprs[0], join(JoinKind::Left, plan_->inputs[0]));
      }
    }
    if (const ExprPtr value = deferred_value(form_)) {
      plan_ = plan_->inputs[0];
      return of_only_row(value);
    }
    if (std::ranges::any_of(plan_->properties.unique_keys, &std::vector<size_t>::empty)) {
      return join(JoinKind::Left, plan_)[0];
    }
    return of_only_row(column_of(plan_->schema, 0));
  }

  /// `value` in the one row of the subquery. It fails if there are more, and is NULL for none.
  ExprPtr of_only_row(const ExprPtr& value) {
    const std::vector<size_t> read = columns_read(*value);
    std::vector<Summary> summaries{{"count", nullptr}};
    for (const size_t column : read)
      summaries.emplace_back("max", column_of(plan_->schema, column));
    const std::vector<ExprPtr> results = summarize(summaries);
    ExprPtr has_row = make_call("at_most_one_row", {results[0]}, term_.span);
    if (value->kind != ExprKind::Column) {
      has_row =
          make_and({has_row, make_call(">", {results[0], make_constant(kBigIntType, int64_t{0})})});
    }
    return only_if(has_row, substitute(value, [&](const Expr& column) {
                     return make_cast(results[1 + position_of(column.column, read)], column.type,
                                      term_.span);
                   }));
  }

  ExprPtr exists(const NodePtr& plan, JoinKind kind = JoinKind::Left) {
    const NodePtr marker = distinct_values(plan, {boolean_constant(true)}, {"found"});
    return make_is_not_null(join(kind, marker)[0]);
  }

  bool is_membership() const { return form_.comparison == "="; }

  /// The subquery's columns as they are compared. That may make different values equal.
  std::vector<ExprPtr> comparable_columns() const {
    std::vector<ExprPtr> columns = columns_of(plan_->schema);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (exceed_one_decimal(compared_[i]->type, columns[i]->type)) continue;
      columns[i] = comparable(compared_[i], columns[i], term_.span).second;
    }
    return columns;
  }

  ExprPtr find_member(JoinKind kind) {
    const NodePtr members = distinct_values(plan_, comparable_columns());
    std::vector<ExprPtr> conjuncts;
    for (size_t i = 0; i < compared_.size(); ++i) {
      const Field& field = members->schema[i];
      const ExprPtr member = make_column(rows_->schema.size() + i, field.type, field.nullable);
      conjuncts.push_back(make_call("=", {compared_[i], member}, term_.span));
    }
    return make_is_not_null(join(kind, members, std::move(conjuncts))[0]);
  }

  bool may_be_unknown() const {
    return std::ranges::any_of(compared_, &Expr::nullable) ||
           std::ranges::any_of(plan_->schema, &Field::nullable);
  }

  /// NULL if the subquery has no rows, and else whether one holds NULL. It seldom changes, and each
  /// change reaches every row that asks.
  Summary null_summary() const { return {"max", make_is_null(column_of(plan_->schema, 0))}; }

  /// Whether the one compared value is NULL against some row, given the `null_summary`.
  ExprPtr is_unknown(const ExprPtr& has_null) const {
    return make_or({has_null, make_and({any_is_null(compared_), make_is_not_null(has_null)})});
  }

  ExprPtr membership() {
    ExprPtr found = find_member(JoinKind::Left);
    if (!may_be_unknown()) return found;
    if (compared_.size() == 1)
      return three_valued(found, is_unknown(summarize({null_summary()})[0]));

    // Only pairs with a NULL on either side need to be compared one by one.
    std::vector<ExprPtr> unknown;
    if (std::ranges::any_of(plan_->schema, &Field::nullable)) {
      unknown.push_back(
          any_pair(make_filter(plan_, {any_is_null(columns_of(plan_->schema))}), Outcome::Null));
    }
    if (std::ranges::any_of(compared_, &Expr::nullable)) {
      unknown.push_back(compute_where(any_is_null(compared_), rows_, operands_,
                                      [&](NodePtr& asked, const std::vector<ExprPtr>& operands) {
                                        SubqueryJoin some(asked, term_, operands);
                                        return some.any_pair(some.plan_, Outcome::Null);
                                      }));
    }
    return three_valued(found, make_or(std::move(unknown)));
  }

  /// An order or an inequality holds for some value if it does for the least or the greatest.
  ExprPtr any_of_extremes() {
    const ExprPtr column = comparable_columns()[0];
    const std::string& comparison = form_.comparison;
    std::vector<Summary> summaries{null_summary()};
    if (comparison.starts_with('<')) summaries.emplace_back("max", column);
    if (comparison.find('>') != std::string::npos) summaries.emplace_back("min", column);
    const std::vector<ExprPtr> results = summarize(summaries);
    std::vector<ExprPtr> tests;
    for (size_t i = 1; i < results.size(); ++i) {
      tests.push_back(make_call(comparison, {compared_[0], results[i]}, term_.span));
    }
    const ExprPtr holds = make_or(std::move(tests));
    return may_be_unknown() ? three_valued(holds, is_unknown(results[0]))
                            : make_call("is_true", {holds});
  }

  /// Whether the comparison with some row of `plan` has the given outcome.
  ExprPtr any_pair(const NodePtr& plan, Outcome outcome) {
    const std::vector<size_t> columns = ensure_columns(rows_, compared_);
    const NodePtr pairs = make_join(
        JoinKind::Inner, make_outer_row(form_.plan->query, rows_->schema, columns), plan, {});
    const std::vector<ExprPtr> both = columns_of(pairs->schema);
    const auto middle = both.begin() + std::ssize(columns);
    const ExprPtr comparison =
        compare_fields(form_.comparison, {both.begin(), middle}, {middle, both.end()}, term_.span);
    if (outcome == Outcome::True) return exists(make_filter(pairs, {comparison}));
    if (!comparison->nullable) return boolean_constant(false);
    return exists(make_filter(pairs, {make_is_null(comparison)}));
  }

  NodePtr& rows_;
  const Term& term_;
  const SubqueryTerm& form_;
  const std::vector<ExprPtr>& operands_;
  std::vector<ExprPtr> compared_;
  NodePtr plan_;
};

}  // namespace

std::vector<size_t> ensure_columns(NodePtr& rows, const std::vector<ExprPtr>& exprs) {
  ExprList computed;
  std::vector<size_t> columns;
  columns.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) {
    const bool is_column = expr->kind == ExprKind::Column;
    columns.push_back(is_column ? expr->column : rows->schema.size() + computed.add(expr));
  }
  rows = append_columns(rows, computed.exprs());
  return columns;
}

NodePtr correlate(const Subplan& plan, NodePtr& rows, std::span<const ExprPtr> operands,
                  const Span& span) {
  const std::vector<NodePtr> nodes = dependent_nodes(plan.node, plan.query);
  if (nodes.empty()) return plan.node;
  Limits::check_correlated(nodes.size(), span);
  const std::vector<size_t> columns =
      ensure_columns(rows, {operands.begin(), operands.begin() + std::ssize(plan.references)});
  std::unordered_map<const Node*, NodePtr> rebuilt;
  for (const NodePtr& node : nodes) {
    std::vector<NodePtr> inputs = node->inputs;
    for (NodePtr& input : inputs) {
      if (const auto found = rebuilt.find(input.get()); found != rebuilt.end()) {
        input = found->second;
      }
    }
    const auto* outer = std::get_if<OuterRowNode>(&node->op);
    rebuilt[node.get()] =
        outer ? make_outer_row(plan.query, rows->schema, pick(columns, outer->columns))
              : with_inputs(node, std::move(inputs));
  }
  return rebuilt.at(plan.node.get());
}

ExprPtr join_subquery(NodePtr& rows, const Term& subquery, const std::vector<ExprPtr>& operands) {
  return SubqueryJoin(rows, subquery, operands).value();
}

ExprPtr join_subquery_if(const ExprPtr& guard, NodePtr& rows, const Term& subquery,
                         const std::vector<ExprPtr>& operands) {
  return compute_where(guard, rows, operands, [&](NodePtr& asked, const auto& columns) {
    return join_subquery(asked, subquery, columns);
  });
}

void filter_by_subquery(NodePtr& rows, const Term& subquery, const std::vector<ExprPtr>& operands) {
  SubqueryJoin(rows, subquery, operands).filter();
}

ExprPtr look_up(NodePtr& rows, const std::vector<size_t>& columns, const NodePtr& table) {
  const Schema both = join_input_schema(*rows, *table);
  std::vector<ExprPtr> conjuncts;
  for (size_t i = 0; i < columns.size(); ++i) {
    conjuncts.push_back(
        make_same_value(column_of(both, columns[i]), column_of(both, rows->schema.size() + i)));
  }
  rows = make_join(JoinKind::Left, rows, table, std::move(conjuncts));
  return column_of(rows->schema, both.size() - 1);
}

}  // namespace frun::binder
