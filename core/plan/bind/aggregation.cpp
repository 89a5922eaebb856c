#include "core/plan/bind/aggregation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

size_t position_of(const std::vector<ExprPtr>& exprs, const Expr& expr) {
  const auto same = [&](const ExprPtr& other) { return same_expr(*other, expr); };
  return std::ranges::find_if(exprs, same) - exprs.begin();
}

bool is_count_star(const ast::Call& call) {
  const auto* star = call.args.size() == 1 ? std::get_if<ast::Star>(&call.args[0]->node) : nullptr;
  return star && !star->qualifier && star->excluded.empty() && star->replaced.empty() &&
         !call.distinct && function_name(call) == "count";
}

bool same_call(const AggregateCall& a, const AggregateCall& b) {
  return a.args == b.args && a.filter == b.filter && a.distinct == b.distinct &&
         a.function.name == b.function.name;
}

}  // namespace

size_t intern(std::vector<ExprPtr>& exprs, const ExprPtr& expr) {
  const size_t position = position_of(exprs, *expr);
  if (position == exprs.size()) exprs.push_back(expr);
  return position;
}

bool RowBinder::contains_aggregate(const Expr& expr) const {
  bool found = false;
  for_each_column(expr, [&](size_t column) { found |= column >= input().size(); });
  return found;
}

ExprPtr RowBinder::bind_node(const ast::Expr& expr, const Clause& clause) {
  ExprPtr bound = ExprBinder::bind_node(expr, clause);
  row_forms_[&expr] = bound;
  return bound;
}

ExprPtr RowBinder::bind_aggregate(const ast::Call& call, const Span& span, const Clause& clause) {
  const auto add_operand = [&](const ExprPtr& operand) {
    if (contains_aggregate(*operand)) {
      throw DiagnosticError(span, "an aggregate cannot contain another aggregate",
                            "compute the inner one in a subquery");
    }
    Limits::check_width(operands_.size() + calls_.size(), span);
    return intern(operands_, operand);
  };
  AggregateCall bound{.span = span};
  ExprPtr filter;
  if (call.filter) {
    filter = bind_condition(*call.filter, {"FILTER", clause.aliases});
    bound.filter = add_operand(filter);
  }
  std::vector<DataType> types;
  if (!is_count_star(call)) {
    for (ExprPtr arg : bind_all(call.args, {clause.name, clause.aliases})) {
      // Rows that the filter excludes must not fault.
      if (filter && arg->can_fail)
        arg = make_case({filter, arg, make_constant(arg->type, {})}, span);
      types.push_back(arg->type);
      bound.args.push_back(add_operand(arg));
    }
  }
  bound.function = resolve_aggregate(function_name(call), types, span);
  bound.distinct = call.distinct && !bound.function.ignores_duplicates;

  const auto same = [&](const AggregateCall& other) { return same_call(bound, other); };
  const size_t index = std::ranges::find_if(calls_, same) - calls_.begin();
  if (index == calls_.size()) calls_.push_back(std::move(bound));
  return make_column(input().size() + index, calls_[index].function.type, true, span);
}

GroupBinder::GroupBinder(const RowBinder& rows, NodePtr input, std::vector<ExprPtr> keys)
    : ExprBinder(rows), rows_(rows), keys_(std::move(keys)) {
  std::vector<ExprPtr> columns = keys_;
  std::vector<size_t> moved_to;
  moved_to.reserve(rows.operands_.size());
  for (const ExprPtr& operand : rows.operands_) moved_to.push_back(intern(columns, operand));
  std::vector<AggregateCall> calls = rows.calls_;
  for (AggregateCall& call : calls) {
    for (size_t& arg : call.args) arg = moved_to[arg];
    if (call.filter) call.filter = moved_to[*call.filter];
  }
  node_ = make_aggregate(make_project(std::move(input), std::move(columns)),
                         first_columns(keys_.size()), std::move(calls));
}

ExprPtr GroupBinder::grouped(const Expr& row_form, const Span& span) const {
  // A constant stays one even if it is a key, because some functions need constant arguments.
  if (row_form.kind == ExprKind::Constant) return nullptr;
  if (row_form.kind == ExprKind::Column && row_form.column >= input().size()) {
    return column_of(node_->schema, keys_.size() + row_form.column - input().size(), span);
  }
  const size_t key = position_of(keys_, row_form);
  return key < keys_.size() ? column_of(node_->schema, key, span) : nullptr;
}

ExprPtr GroupBinder::bind_node(const ast::Expr& expr, const Clause& clause) {
  const ExprPtr& row_form = rows_.row_forms_.at(&expr);
  if (ExprPtr column = grouped(*row_form, expr.span)) return column;
  return ExprBinder::bind_node(expr, clause);
}

ExprPtr GroupBinder::bind_column(const Scope::Column& column, const Span& span) {
  if (ExprPtr key = grouped(*column_of(input(), column.index), span)) return key;
  throw DiagnosticError(
      span, fmt::format("column \"{}\" is neither grouped nor aggregated", column.name.text),
      "add it to GROUP BY, or use it inside an aggregate such as MAX");
}

}  // namespace frun::binder
