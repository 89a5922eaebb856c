#include <map>
#include <tuple>

#include "core/plan/build.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

/// For each of the node's columns: the first one that is known to hold the same values.
std::vector<size_t> first_equal_columns(const Node& node) {
  const auto* project = std::get_if<ProjectNode>(&node.op);
  if (!project) return first_columns(node.schema.size());
  ExprList different;
  std::vector<size_t> first_of_different;
  std::vector<size_t> first;
  for (const ExprPtr& expr : project->exprs) {
    const size_t number = different.add(expr);
    if (number == first_of_different.size()) first_of_different.push_back(first.size());
    first.push_back(first_of_different[number]);
  }
  return first;
}

NodePtr merge_equal_expressions(const NodePtr& node, const ProjectNode& project) {
  ExprList different;
  std::vector<std::string> names;
  std::vector<size_t> columns;
  bool repeats_work = false;
  for (const ExprPtr& expr : project.exprs) {
    const size_t number = different.add(expr);
    if (number == names.size()) {
      names.push_back(node->schema[columns.size()].name);
    } else if (!is_trivial(*expr)) {
      repeats_work = true;
    }
    columns.push_back(number);
  }
  if (!repeats_work) return node;
  const NodePtr once = make_project(node->inputs[0], different.exprs(), names);
  return make_project(once, columns_of(once->schema, columns), column_names(*node));
}

NodePtr merge_equal_calls(const NodePtr& node, const AggregateNode& aggregate) {
  const std::vector<size_t> first = first_equal_columns(*node->inputs[0]);
  AggregateNode merged;
  std::vector<size_t> columns;
  std::map<size_t, size_t> keys;
  for (const size_t key : pick(first, aggregate.keys)) {
    const auto [entry, is_new] = keys.try_emplace(key, keys.size());
    if (is_new) merged.keys.push_back(key);
    columns.push_back(entry->second);
  }
  std::map<std::tuple<std::string, std::vector<size_t>, std::optional<size_t>, bool>, size_t> calls;
  for (AggregateCall call : aggregate.calls) {
    call.args = pick(first, call.args);
    if (call.filter) call.filter = first[*call.filter];
    const auto [entry, is_new] = calls.try_emplace(
        {call.function.name, call.args, call.filter, call.distinct}, calls.size());
    if (is_new) merged.calls.push_back(std::move(call));
    columns.push_back(keys.size() + entry->second);
  }
  return select_columns(
      make_aggregate(node->inputs[0], std::move(merged.keys), std::move(merged.calls)), columns);
}

}  // namespace

Roots merge_duplicates(const Roots& roots) {
  return rewrite_up(roots, [](const NodePtr& node, const NodeSet&) {
    if (const auto* project = std::get_if<ProjectNode>(&node->op)) {
      return merge_equal_expressions(node, *project);
    }
    const auto* aggregate = std::get_if<AggregateNode>(&node->op);
    return aggregate ? merge_equal_calls(node, *aggregate) : node;
  });
}

}  // namespace frun
