#include "core/plan/build.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

bool can_merge_projections(const ProjectNode& outer, const ProjectNode& inner) {
  std::vector<bool> inlined(inner.exprs.size());
  bool can_merge = true;
  for (const ExprPtr& expr : outer.exprs) {
    size_t added_size = 0;
    for_each_column(*expr, [&](size_t column) {
      if (is_trivial(*inner.exprs[column])) return;
      if (inlined[column]) can_merge = false;
      if (can_merge) added_size += expr_size(*inner.exprs[column]);
      inlined[column] = true;
    });
    const bool grows = added_size > 0 && !is_trivial(*expr);
    if (grows && expr_size(*expr) + added_size > kMaxInlinedSize) return false;
  }
  return can_merge;
}

NodePtr merge_with_input(const NodePtr& node, const NodeSet& shared) {
  const NodePtr& input = node->inputs[0];
  const auto& outer = std::get<ProjectNode>(node->op);
  const auto* inner = std::get_if<ProjectNode>(&input->op);
  if (!inner || shared.contains(input.get()) || !can_merge_projections(outer, *inner)) return node;
  std::vector<ExprPtr> exprs;
  exprs.reserve(outer.exprs.size());
  for (const ExprPtr& expr : outer.exprs) exprs.push_back(inline_columns(expr, inner->exprs));
  return make_project(input->inputs[0], std::move(exprs), column_names(*node));
}

}  // namespace

Roots merge_projections(const Roots& roots) {
  return rewrite_up(roots, [](const NodePtr& node, const NodeSet& shared) {
    if (!std::holds_alternative<ProjectNode>(node->op)) return node;
    NodePtr merged = merge_with_input(node, shared);
    const NodePtr& input = merged->inputs[0];
    return selected_columns(*merged) == first_columns(input->schema.size()) ? input : merged;
  });
}

}  // namespace frun
