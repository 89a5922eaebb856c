#include "core/plan/bind/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/sql/diagnostic.hpp"

namespace frun::binder {
namespace {

constexpr size_t kMaxLevels = 1'000;
constexpr size_t kMaxExprSize = 1'000'000;
constexpr size_t kMaxPlanDepth = 10'000;
constexpr size_t kMaxColumns = 20'000;
constexpr size_t kMaxBranches = 4'096;
constexpr size_t kMaxBranchColumns = 200'000;
constexpr size_t kMaxSubqueries = 500;
constexpr size_t kMaxCorrelatedOperators = 2'000;
constexpr size_t kMaxBindings = 625;

[[noreturn]] void refuse_depth(const Span& span) {
  throw DiagnosticError(span, fmt::format("the query is more than {} levels deep", kMaxLevels),
                        "each operator or join in a chain is a level; move some into a view");
}

}  // namespace

Limits::Level::Level(Limits& limits, const Span& span) : limits_(limits) {
  if (limits.levels_ == kMaxLevels) refuse_depth(span);
  ++limits.levels_;
}

void Limits::check(const ExprPtr& expr, const Span& span) {
  const Extent extent = extent_of(expr);
  if (extent.depth > kMaxLevels) refuse_depth(span);
  if (extent.size > kMaxExprSize) {
    throw DiagnosticError(
        span, fmt::format("the expression has more than {} parts once written out", kMaxExprSize),
        "compute the parts that it repeats in a subquery");
  }
}

void Limits::check(const NodePtr& node, const Span& span) {
  check_width(node->schema.size(), span);
  if (depth_of(node) > kMaxPlanDepth) {
    throw DiagnosticError(span, fmt::format("the query and the views under it make a chain of more "
                                            "than {} operators",
                                            kMaxPlanDepth));
  }
}

void Limits::count_binding(const ast::Query& query) {
  if (++bindings_[&query] <= kMaxBindings) return;
  throw DiagnosticError(query.span, "this query lies within too many recursive tables",
                        "move the inner ones into views");
}

void Limits::check_width(size_t columns, const Span& span) {
  if (columns > kMaxColumns) {
    throw DiagnosticError(span, fmt::format("this has more than {} columns", kMaxColumns));
  }
}

void Limits::check_branches(size_t branches, size_t columns, std::string_view what,
                            const Span& span) {
  if (branches > kMaxBranches) {
    throw DiagnosticError(span, fmt::format("this has more than {} {}", kMaxBranches, what));
  }
  if (branches * columns > kMaxBranchColumns) {
    throw DiagnosticError(span, fmt::format("the {} have more than {} columns between them", what,
                                            kMaxBranchColumns));
  }
}

void Limits::check_subqueries(size_t count, const Span& span) {
  if (count <= kMaxSubqueries) return;
  throw DiagnosticError(
      span,
      fmt::format("the query needs more than {} subqueries, windows and outer columns",
                  kMaxSubqueries),
      "move some into a view");
}

void Limits::check_correlated(size_t operators, const Span& span) {
  if (operators <= kMaxCorrelatedOperators) return;
  throw DiagnosticError(span,
                        fmt::format("more than {} operators of this subquery depend on the "
                                    "enclosing query",
                                    kMaxCorrelatedOperators),
                        "move its inner subqueries into views, and join with those");
}

Limits::Extent Limits::extent_of(const ExprPtr& expr) {
  Extent extent;
  if (expr->args.empty()) return extent;
  if (const auto known = extents_.find(expr); known != extents_.end()) return known->second;
  const auto add = [&](const ExprPtr& child) {
    const Extent part = extent_of(child);
    extent = {std::max(extent.depth, part.depth + 1), extent.size + part.size};
  };
  for (const ExprPtr& arg : expr->args) add(arg);
  if (expr->lambda) add(expr->lambda);
  return extents_[expr] = extent;
}

size_t Limits::depth_of(const NodePtr& node) {
  if (const auto known = depths_.find(node); known != depths_.end()) return known->second;
  size_t depth = 1;
  for (const NodePtr& input : node->inputs) depth = std::max(depth, depth_of(input) + 1);
  return depths_[node] = depth;
}

}  // namespace frun::binder
