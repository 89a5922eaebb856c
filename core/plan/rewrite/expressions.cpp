#include "core/plan/rewrite/expressions.hpp"

#include <algorithm>

#include "core/plan/build.hpp"

namespace frun {

bool is_comparison(const Expr& expr) {
  constexpr std::string_view kNames[] = {"=", "<>", "<", "<=", ">", ">="};
  return std::ranges::any_of(kNames, [&](std::string_view name) { return is_call(expr, name); });
}

std::vector<size_t> columns_read(const Expr& expr) {
  std::vector<size_t> columns;
  for_each_column(expr, [&](size_t column) { columns.push_back(column); });
  return sorted_set(std::move(columns));
}

size_t expr_size(const Expr& expr) {
  size_t size = is_trivial(expr) ? 0 : 1;
  for (const ExprPtr& arg : expr.args) size += expr_size(*arg);
  return size;
}

size_t expr_cost(const Expr& expr) {
  if (is_trivial(expr)) return 0;
  constexpr size_t kStringFunctionCost = 20;
  bool on_strings = expr.type.physical() == Physical::String;
  size_t cost = 0;
  for (const ExprPtr& arg : expr.args) {
    on_strings |= arg->type.physical() == Physical::String;
    cost += expr_cost(*arg);
  }
  const bool is_function = expr.kind == ExprKind::Call && !is_comparison(expr);
  return cost + (is_function && on_strings ? kStringFunctionCost : 1);
}

ExprPtr renumber_columns(const ExprPtr& expr, const Schema& schema,
                         const std::function<size_t(size_t)>& renumber) {
  const auto changes = [&](const auto& self, const Expr& part) -> bool {
    if (part.kind == ExprKind::Column) {
      const size_t column = renumber(part.column);
      return column != part.column || schema[column].nullable != part.nullable;
    }
    return std::ranges::any_of(part.args, [&](const ExprPtr& arg) { return self(self, *arg); });
  };
  if (!changes(changes, *expr)) return expr;
  return substitute(expr, [&](const Expr& column) {
    return column_of(schema, renumber(column.column), column.span);
  });
}

std::vector<ExprPtr> rebind(std::vector<ExprPtr> exprs, const Schema& schema) {
  for (ExprPtr& expr : exprs) expr = renumber_columns(expr, schema, std::identity());
  return exprs;
}

ExprPtr inline_columns(const ExprPtr& expr, const std::vector<ExprPtr>& definitions) {
  return substitute(expr, [&](const Expr& column) { return definitions[column.column]; });
}

size_t expr_hash(const Expr& expr) {
  if (expr.kind == ExprKind::Column) return expr.column;
  if (expr.kind == ExprKind::Constant) return std::hash<Value>()(expr.value);
  size_t hash = std::hash<std::string>()(expr.name);
  for (const ExprPtr& arg : expr.args) hash = combine_hashes(hash, expr_hash(*arg));
  return hash;
}

size_t ExprList::add(const ExprPtr& expr) {
  const auto [entry, is_new] = numbers_.emplace(expr.get(), exprs_.size());
  if (is_new) exprs_.push_back(expr);
  return entry->second;
}

ExprPtr make_not(ExprPtr condition, const Span& span) {
  return make_call("not", {std::move(condition)}, span);
}

ExprPtr make_is_null(ExprPtr value) { return make_call("is_null", {std::move(value)}); }

ExprPtr make_is_not_null(ExprPtr value) { return make_not(make_is_null(std::move(value))); }

ExprPtr only_if(ExprPtr condition, const ExprPtr& value) {
  return make_case({std::move(condition), value, make_constant(value->type, {})}, value->span);
}

ExprPtr make_same_value(ExprPtr original, ExprPtr copy) {
  const bool is_plain = !original->nullable && !original->type.is_nested();
  return make_call(is_plain ? "=" : "is_not_distinct_from", {std::move(original), std::move(copy)});
}

}  // namespace frun
