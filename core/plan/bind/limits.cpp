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

void Limits::check_width(size_t columns, const Span& span) {
  if (columns > kMaxColumns) {
    throw DiagnosticError(span, fmt::format("this has more than {} columns", kMaxColumns));
  }
}

Limits::Extent Limits::extent_of(const ExprPtr& expr) {
  Extent extent;
  if (expr->args.empty()) return extent;
  if (const auto known = extents_.find(expr); known != extents_.end()) return known->second;
  for (const ExprPtr& arg : expr->args) {
    const Extent part = extent_of(arg);
    extent = {std::max(extent.depth, part.depth + 1), extent.size + part.size};
  }
  return extents_[expr] = extent;
}

size_t Limits::depth_of(const NodePtr& node) {
  if (const auto known = depths_.find(node); known != depths_.end()) return known->second;
  size_t depth = 1;
  for (const NodePtr& input : node->inputs) depth = std::max(depth, depth_of(input) + 1);
  return depths_[node] = depth;
}

}  // namespace frun::binder
