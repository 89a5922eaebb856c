#include "core/plan/build.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {

Roots fold_selections(const Roots& roots) {
  return rewrite_up(roots, [](const NodePtr& node, const NodeSet& shared) {
    const auto columns = selected_columns(*node);
    if (!columns || sorted_set(*columns).size() < columns->size()) return node;
    const Node& input = *node->inputs[0];
    if (std::holds_alternative<ScanNode>(input.op)) return narrow_scan(input, *columns);
    if (!std::holds_alternative<JoinNode>(input.op) || shared.contains(&input)) return node;
    JoinNode join = std::get<JoinNode>(input.op);
    join.columns = pick(join.columns, *columns);
    return make_join(std::move(join), input.inputs[0], input.inputs[1]);
  });
}

}  // namespace frun
