#include "core/functions/expr.hpp"

#include <algorithm>
#include <bit>

#include "core/functions/coercion.hpp"
#include "core/functions/kernel.hpp"
#include "core/functions/lambda.hpp"
#include "core/functions/registry.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

bool is_constant_expr(const ExprPtr& expr) { return expr->kind == ExprKind::Constant; }
bool is_nullable_expr(const ExprPtr& expr) { return expr->nullable; }

/// `decisive` is the value of an operand that decides: FALSE for AND, and TRUE for OR.
ExprPtr make_connective(ExprKind kind, bool decisive, std::vector<ExprPtr> args, Span span) {
  std::vector<ExprPtr> operands;
  for (ExprPtr& arg : args)
    arg = as_condition(arg, decisive ? "an operand of OR" : "an operand of AND");
  for (const ExprPtr& arg : args) {
    if (arg->value == Value(decisive)) return make_constant(kBooleanType, decisive, span);
    if (arg->kind == kind) {
      operands.insert(operands.end(), arg->args.begin(), arg->args.end());
    } else if (arg->value != Value(!decisive)) {
      operands.push_back(arg);
    }
  }
  if (operands.empty()) return make_constant(kBooleanType, !decisive, span);
  if (operands.size() == 1) return operands.front();
  const bool nullable = std::ranges::any_of(operands, is_nullable_expr);
  return finish_expr({.kind = kind,
                      .type = kBooleanType,
                      .nullable = nullable,
                      .args = std::move(operands),
                      .span = std::move(span)});
}

/// The same kernel on other arguments.
ExprPtr with_arguments(Expr call, std::vector<ExprPtr> args, bool nullable) {
  call.args = std::move(args);
  call.nullable = nullable;
  return finish_expr(std::move(call));
}

ExprPtr rebind_call(const Expr& call, std::vector<ExprPtr> args) {
  if (call.standalone) return with_arguments(call, std::move(args), call.nullable);
  if (call.name == "cast" || call.name == "safe_cast") {
    return make_cast(args.front(), call.type, call.span, call.name == "safe_cast");
  }
  if (call.lambda) return bind_lambda_body(call.name, std::move(args), call.lambda, call.span);
  if (call.name == "row") {
    std::vector<std::string> names;
    for (const Field& field : call.type.fields()) names.push_back(field.name);
    return make_row(std::move(args), names, call.span);
  }
  try {
    return make_cast(make_call(call.name, args, call.span), call.type, call.span);
  } catch (const DiagnosticError&) {
    // An argument became a constant that is refused, such as a malformed pattern. The call was
    // accepted as written, so it still fails only on rows that reach it.
    return with_arguments(call, std::move(args), true);
  }
}

bool same_constant(const Value& a, const Value& b) {
  const auto* x = std::get_if<double>(&a);
  const auto* y = std::get_if<double>(&b);
  return x != nullptr && y != nullptr ? std::bit_cast<uint64_t>(*x) == std::bit_cast<uint64_t>(*y)
                                      : a == b;
}

}  // namespace

ExprPtr finish_expr(Expr expr) {
  check_type_size(expr.type, expr.span);
  for (const ExprPtr& arg : expr.args) expr.can_fail |= arg->can_fail;
  if (std::all_of(expr.args.begin(), expr.args.end(), is_constant_expr)) {
    RowErrors errors;
    const Column folded = evaluate(expr, Batch{.size = 1}, RowMask::first(1), errors);
    if (errors.list.empty()) return make_constant(expr.type, folded.value(0), expr.span);
  }
  return std::make_shared<const Expr>(std::move(expr));
}

ExprPtr make_column(size_t column, const DataType& type, bool nullable, Span span) {
  return std::make_shared<const Expr>(Expr{.kind = ExprKind::Column,
                                           .type = type,
                                           .nullable = nullable,
                                           .column = column,
                                           .span = std::move(span)});
}

ExprPtr make_constant(const DataType& type, Value value, Span span) {
  if (auto* number = std::get_if<double>(&value)) *number = canonical(*number);
  auto kernel = std::make_shared<Kernel>(
      [column = Column::constant(type.physical(), value)](const KernelCall&) { return column; });
  const bool nullable = is_null(value);
  return std::make_shared<const Expr>(Expr{.kind = ExprKind::Constant,
                                           .type = type,
                                           .nullable = nullable,
                                           .value = std::move(value),
                                           .kernel = std::move(kernel),
                                           .span = std::move(span)});
}

ExprPtr make_call(std::string_view name, std::vector<ExprPtr> args, Span span) {
  return builtin_functions().bind(name, std::move(args), std::move(span));
}

ExprPtr make_and(std::vector<ExprPtr> args, Span span) {
  return make_connective(ExprKind::And, false, std::move(args), std::move(span));
}

ExprPtr make_or(std::vector<ExprPtr> args, Span span) {
  return make_connective(ExprKind::Or, true, std::move(args), std::move(span));
}

ExprPtr make_case(std::vector<ExprPtr> args, const Span& span) {
  FRUN_ASSERT(args.size() % 2 == 1);
  std::vector<ExprPtr> results;
  for (size_t i = 0; i + 1 < args.size(); i += 2) {
    args[i] = as_condition(args[i], "a condition");
    results.push_back(args[i + 1]);
  }
  results.push_back(args.back());
  Expr expr{.kind = ExprKind::Case, .type = unify(results, span), .nullable = false, .span = span};
  for (size_t i = 0; i < results.size(); ++i) {
    const bool is_last = i + 1 == results.size() || args[2 * i]->value == Value(true);
    if (!is_last && is_constant_expr(args[2 * i])) continue;
    if (!is_last) expr.args.push_back(args[2 * i]);
    expr.args.push_back(results[i]);
    expr.nullable |= results[i]->nullable;
    if (is_last) break;
  }
  return expr.args.size() == 1 ? expr.args.front() : finish_expr(std::move(expr));
}

ExprPtr replace_parts(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  if (ExprPtr replaced = replace(expr)) return replaced;
  std::vector<ExprPtr> args;
  args.reserve(expr->args.size());
  for (const ExprPtr& arg : expr->args) args.push_back(replace_parts(arg, replace));
  return args == expr->args ? expr : with_operands(*expr, std::move(args));
}

ExprPtr with_operands(const Expr& expr, std::vector<ExprPtr> args) {
  switch (expr.kind) {
    case ExprKind::And: return make_and(std::move(args), expr.span);
    case ExprKind::Or: return make_or(std::move(args), expr.span);
    case ExprKind::Case: return make_case(std::move(args), expr.span);
    case ExprKind::Coalesce: return make_call("coalesce", std::move(args), expr.span);
    default: return rebind_call(expr, std::move(args));
  }
}

ExprPtr replace_leaves(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  return replace_parts(
      expr, [&](const ExprPtr& part) { return part->args.empty() ? replace(part) : nullptr; });
}

ExprPtr substitute(const ExprPtr& expr, const std::function<ExprPtr(const Expr& column)>& replace) {
  return replace_leaves(expr, [&](const ExprPtr& leaf) {
    return leaf->kind == ExprKind::Column ? replace(*leaf) : leaf;
  });
}

void for_each_column(const Expr& expr, const std::function<void(size_t)>& visit) {
  if (expr.kind == ExprKind::Column) visit(expr.column);
  for (const ExprPtr& arg : expr.args) for_each_column(*arg, visit);
}

bool same_expr(const Expr& a, const Expr& b) {
  if (&a == &b) return true;
  return a.kind == b.kind && a.type == b.type && a.column == b.column && a.name == b.name &&
         same_constant(a.value, b.value) &&
         (a.lambda && b.lambda ? same_expr(*a.lambda, *b.lambda) : a.lambda == b.lambda) &&
         std::equal(a.args.begin(), a.args.end(), b.args.begin(), b.args.end(),
                    [](const ExprPtr& x, const ExprPtr& y) { return same_expr(*x, *y); });
}

}  // namespace frun
