#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "core/plan/build.hpp"
#include "core/plan/graph.hpp"
#include "core/plan/relation.hpp"
#include "core/plan/time/time_text.hpp"

namespace frun {
namespace {

std::string separated(const std::vector<std::string>& items, const char* separator = ", ") {
  return absl::StrJoin(items, separator);
}

std::string name_list(const Schema& schema, const std::vector<size_t>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const size_t column : columns) names.push_back(schema[column].name);
  return "(" + separated(names) + ")";
}

std::string all_names(const Schema& schema) {
  return name_list(schema, first_columns(schema.size()));
}

std::string condition_text(const std::vector<ExprPtr>& conjuncts, const Schema& input) {
  return expr_to_string(*make_and(conjuncts), input);
}

/// As it follows the name of an operation.
std::string window_text(const WindowOrder& window, const Schema& input) {
  std::string text;
  if (!window.partition.empty()) text += " by " + name_list(input, window.partition);
  std::vector<std::string> keys;
  for (const SortKey& key : window.order) {
    const Field& field = input[key.column];
    keys.push_back(field.name + (key.descending ? " DESC" : ""));
    if (field.nullable) keys.back() += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  }
  return keys.empty() ? text : text + " in order of (" + separated(keys) + ")";
}

struct NodeDescriber {
  const Program& program;
  const Node& node;

  const Schema& input(size_t i = 0) const { return node.inputs[i]->schema; }

  Explanation operator()(const ScanNode& scan) const {
    const Table& table = program.tables[scan.table];
    return {fmt::format("scan {} {}", table.name, name_list(table.schema, scan.columns))};
  }

  Explanation operator()(const ValuesNode& values) const {
    return {
        fmt::format("values ({} row{})", values.rows.size(), values.rows.size() == 1 ? "" : "s")};
  }

  Explanation operator()(const FilterNode& filter) const {
    return {"filter " + condition_text(filter.conjuncts, input())};
  }

  Explanation operator()(const ProjectNode& project) const {
    std::vector<std::string> items;
    for (const ExprPtr& expr : project.exprs) {
      const std::string& name = node.schema[items.size()].name;
      const std::string text = expr_to_string(*expr, input());
      items.push_back(text == name ? text : fmt::format("{} AS {}", text, name));
    }
    return {"project (" + separated(items) + ")"};
  }

  Explanation operator()(const JoinNode& join) const {
    constexpr std::string_view kKinds[] = {"inner", "left", "right", "full"};
    std::string text = fmt::format("{} join", kKinds[static_cast<size_t>(join.kind)]);
    std::vector<std::string> keys;
    keys.reserve(join.keys.size());
    for (const JoinKey& key : join.keys) {
      keys.push_back(fmt::format("{} {} {}", input(0)[key.left].name, key.nulls_match ? "<=>" : "=",
                                 input(1)[key.right].name));
    }
    text += keys.empty() ? " of all pairs" : " on " + separated(keys, " AND ");
    if (!join.conjuncts.empty()) {
      const Schema both = join_input_schema(*node.inputs[0], *node.inputs[1]);
      text += " where " + condition_text(join.conjuncts, both);
    }
    std::vector<std::string> stored;
    for (const size_t side : {0, 1}) {
      if (is_any_of<JoinIndexNode>(*node.inputs[side])) continue;
      stored.push_back(
          fmt::format("every {} row {}", side == 0 ? "left" : "right", all_names(input(side))));
    }
    return {text, separated(stored, " and ")};
  }

  Explanation operator()(const JoinIndexNode& index) const {
    return {"index by " + name_list(input(), index.keys), "every row " + all_names(input())};
  }

  Explanation operator()(const RepartitionNode& repartition) const {
    using Route = RepartitionNode::Route;
    if (repartition.route == Route::FirstOnly) return {"keep on replica 0 only"};
    std::string route = repartition.route == Route::Stay ? "wait" : "send to every replica";
    if (repartition.route == Route::ByKey) {
      route = repartition.keys.empty() ? "send to replica 0"
                                       : "repartition by " + name_list(input(), repartition.keys);
    }
    return {fmt::format("{}{}, from stage {} to stage {}",
                        repartition.combines ? "combine and " : "", route, repartition.from_stage,
                        repartition.to_stage)};
  }

  Explanation operator()(const AggregateNode& aggregate) const {
    std::vector<std::string> calls;
    std::vector<std::string> keeping_values;
    for (const AggregateCall& call : aggregate.calls) {
      std::string text = node.schema[aggregate.keys.size() + calls.size()].name;
      if (call.function.always_keeps_values ||
          (call.function.keeps_values && !node.inputs[0]->properties.append_only)) {
        keeping_values.push_back(text);
      }
      if (call.filter) text += " FILTER " + input()[*call.filter].name;
      calls.push_back(std::move(text));
    }
    Explanation description{"aggregate", "one entry"};
    if (!calls.empty()) description.operation += " " + separated(calls);
    if (!aggregate.keys.empty()) {
      description.operation += " by " + name_list(input(), aggregate.keys);
      description.state += " for each group";
    }
    if (!keeping_values.empty()) {
      description.state += ", with every different value for " + separated(keeping_values);
    }
    if (aggregate.iterated)
      description.state = "every input row, for each iteration that changes it";
    return description;
  }

  Explanation operator()(const UnionNode&) const { return {"union all"}; }

  Explanation operator()(const SetNode& set) const {
    constexpr const char* kKinds[] = {"distinct", "intersect", "intersect all", "except",
                                      "except all"};
    return {kKinds[static_cast<size_t>(set.kind)], "one entry for each different row"};
  }

  Explanation operator()(const WindowNode& window) const {
    std::vector<std::string> calls;
    calls.reserve(window.calls.size());
    for (const WindowCall& call : window.calls) {
      calls.push_back(window_call_to_string(call, input()));
    }
    return {"window " + separated(calls) + window_text(window.window, input()),
            "every row " + all_names(input())};
  }

  Explanation operator()(const TopNNode& top) const {
    std::string text = top.limit ? fmt::format("top {}", *top.limit) : "all rows";
    if (top.offset > 0) text += fmt::format(" after {}", top.offset);
    if (top.ranking == WindowKind::Rank) text += " with ties";
    if (top.ranking == WindowKind::DenseRank) text += " different values";
    text += window_text(top.window, input()) + (top.with_rank ? ", with the rank" : "");
    const bool bounded = top.limit && node.inputs[0]->properties.append_only;
    return {text, (bounded ? "the top rows " : "every row ") + all_names(input())};
  }

  Explanation operator()(const UnnestNode& unnest) const {
    return {fmt::format("unnest {}{}{}", input()[unnest.column].name,
                        unnest.with_ordinality ? " with ordinality" : "",
                        unnest.keeps_empty ? ", padded if empty" : "")};
  }

  Explanation operator()(const TimeNode& time) const {
    return {time_operation_text(time, node), time_state_text(time)};
  }

  Explanation operator()(const OuterRowNode&) const { FRUN_UNREACHABLE(); }

  Explanation operator()(const FeedbackNode&) const { return {"rows of the recursion so far"}; }

  Explanation operator()(const RecursionNode& recursion) const {
    return {fmt::format("recursion {}", recursion.name.text())};
  }
};

/// Prints trees of nodes. A node that is read more than once is printed once, under a label.
class TreePrinter {
 public:
  TreePrinter(const Program& program, const Plan& plan, const PlanNotes& notes, const Roots& roots,
              std::string& out)
      : program_(program), plan_(plan), notes_(notes), shared_(shared_nodes(roots)), out_(out) {}

  void print(const Node& root) {
    print_tree(root);
    for (; !cut_off_.empty(); cut_off_.pop_front()) print_tree(*cut_off_.front());
  }

 private:
  /// Deeper nodes continue in a tree of their own.
  static constexpr size_t kMaxDepth = 32;

  void print_tree(const Node& root) {
    std::vector<std::pair<const Node*, size_t>> stack = {{&root, 1}};
    while (!stack.empty()) {
      const auto [node, depth] = stack.back();
      stack.pop_back();
      if (!print_node(*node, depth)) continue;
      for (size_t i = node->inputs.size(); i-- > 0;) {
        stack.emplace_back(node->inputs[i].get(), depth + 1);
      }
    }
  }

  /// Returns whether the node's inputs follow.
  bool print_node(const Node& node, size_t depth) {
    const std::string indent(2 * depth, ' ');
    const bool is_leaf = node.inputs.empty();
    if (!is_leaf && (printed_.contains(&node) || depth > kMaxDepth)) {
      if (!labels_.contains(&node)) cut_off_.push_back(&node);
      out_ += fmt::format("{}see #{}\n", indent, label(node));
      return false;
    }
    printed_.insert(&node);
    const bool labelled = !is_leaf && (shared_.contains(&node) || labels_.contains(&node));
    const auto [operation, state] = explain_node(program_, plan_, node);
    out_ += fmt::format("{}{}{}\n", indent, labelled ? fmt::format("#{} ", label(node)) : "",
                        operation);
    if (!state.empty()) out_ += fmt::format("{}  state: {}\n", indent, state);
    if (notes_.nodes.contains(&node))
      out_ += fmt::format("{}  {}\n", indent, notes_.nodes.at(&node));
    return true;
  }

  size_t label(const Node& node) {
    return labels_.try_emplace(&node, labels_.size() + 1).first->second;
  }

  const Program& program_;
  const Plan& plan_;
  const PlanNotes& notes_;
  const NodeSet shared_;
  std::string& out_;
  NodeSet printed_;
  std::unordered_map<const Node*, size_t> labels_;
  std::deque<const Node*> cut_off_;
};

}  // namespace

Explanation explain_table(const Table& table, const TablePlan& plan) {
  std::string state;
  if (plan.state == TableState::Keyed) {
    state = "one row for each key " + name_list(table.schema, table.primary_key);
  } else if (plan.state == TableState::DeleteCounts) {
    state = "a count for each different row, so that a delete can wait for its row";
  }
  const auto frees = [&](const Lateness& lateness) {
    return table.primary_key.empty() || std::ranges::count(table.primary_key, lateness.column) != 0;
  };
  const auto lateness = std::ranges::find_if(table.lateness, frees);
  if (plan.state != TableState::None) {
    state += lateness == table.lateness.end()
                 ? "; unbounded"
                 : "; bounded by the waterline of " + table.schema[lateness->column].name;
  }
  std::string spread = plan.spread == TableSpread::Global ? ", whole on every replica" : "";
  if (plan.spread == TableSpread::Repartitioned) {
    spread = fmt::format(
        ", repartitioned by {} from stage 0 to stage 1",
        table.primary_key.empty() ? "the whole row" : name_list(table.schema, table.primary_key));
  }
  return {fmt::format("table {} {}{}{}", table.name, name_list(table.schema, plan.columns),
                      plan.append_only ? ", append-only" : "", spread),
          state};
}

Explanation explain_node(const Program& program, const Plan& plan, const Node& node) {
  Explanation explanation = std::visit(NodeDescriber{program, node}, node.op);
  if (!explanation.state.empty()) explanation.state += "; " + bound_text(node, plan.time);
  return explanation;
}

std::string describe_node(const Program& program, const Plan& plan, const Node& node) {
  std::string operation = std::visit(NodeDescriber{program, node}, node.op).operation;
  for (size_t i = 0; i < plan.views.size(); ++i) {
    if (!plan.views[i].root) continue;
    const std::vector<NodePtr> nodes = topological_order({plan.views[i].root});
    if (std::ranges::count(nodes, &node, &NodePtr::get) == 0) continue;
    return fmt::format("{}, in view {}", operation, program.views[i].name);
  }
  return operation;
}

std::string explain_plan(const Program& program, const Plan& plan, const PlanNotes& notes) {
  std::string text;
  const auto add_materialized = [&](RelationId id) {
    const std::string kept = explain_materialized(program, plan, id);
    if (!kept.empty()) text += fmt::format("  materialized: {}\n", kept);
  };
  for (size_t i = 0; i < plan.tables.size(); ++i) {
    if (i == program.error_table && !plan.tables[i].is_read) continue;
    const auto [table, state] = explain_table(program.tables[i], plan.tables[i]);
    text += fmt::format("{}\n  state: {}\n", table, state.empty() ? "none" : state);
    add_materialized({RelationId::Kind::Table, i});
    if (notes.tables.contains(i)) text += fmt::format("  {}\n", notes.tables.at(i));
  }
  Roots roots;
  for (const ViewPlan& view : plan.views) {
    if (view.root) roots.push_back(view.root);
  }
  TreePrinter printer(program, plan, notes, roots, text);
  for (size_t i = 0; i < plan.views.size(); ++i) {
    const ViewPlan& view = plan.views[i];
    if (!view.root) continue;
    const std::string order = view.keeps_input_order
                                  ? "in input order"
                                  : "key " + name_list(program.views[i].schema, view.key);
    text += fmt::format("\nview {}, {}{}\n", program.views[i].name, order,
                        view.root->properties.append_only ? ", append-only" : "");
    add_materialized({RelationId::Kind::View, i});
    printer.print(*view.root);
  }
  return text;
}

}  // namespace frun
