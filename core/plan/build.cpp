#include "core/plan/build.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/plan/properties.hpp"
#include "core/plan/time/time_rules.hpp"

namespace frun {
namespace {

/// Names that are made of other names would otherwise grow with the depth of the plan.
constexpr size_t kMaxDerivedNameLength = 48;

/// Frees a chain of nodes in a loop, where their destructors would recurse as deep as the plan.
void delete_node(Node* node) {
  thread_local std::vector<NodePtr>* orphans = nullptr;
  const std::unique_ptr<Node> owned(node);
  if (orphans) {
    std::ranges::move(node->inputs, std::back_inserter(*orphans));
    return;
  }
  orphans = &node->inputs;
  while (!orphans->empty()) {
    const NodePtr orphan = std::move(orphans->back());
    orphans->pop_back();
  }
  orphans = nullptr;
}

NodePtr make_node(Node::Op op, std::vector<NodePtr> inputs, Schema schema) {
  Node node{std::move(op), std::move(inputs), std::move(schema)};
  node.properties = infer_properties(node);
  return share_node(std::move(node));
}

/// Whether a group that exists can have no row that the call counts.
bool can_be_empty(const AggregateCall& call, bool has_keys, const Schema& input) {
  return !has_keys || call.filter ||
         std::ranges::any_of(call.args, [&](size_t arg) { return input[arg].nullable; });
}

std::string call_name(const AggregateCall& call, const Schema& input) {
  std::string args = call.args.empty() ? "*" : call.distinct ? "distinct " : "";
  for (size_t i = 0; i < call.args.size(); ++i) {
    args += (i == 0 ? "" : ", ") + input[call.args[i]].name;
  }
  return call.function.name + "(" + (args.size() > kMaxDerivedNameLength ? "..." : args) + ")";
}

}  // namespace

NodePtr share_node(Node node) { return {new Node(std::move(node)), delete_node}; }

std::vector<size_t> sorted_set(std::vector<size_t> columns) {
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

ExprPtr column_of(const Schema& schema, size_t column, Span span) {
  return make_column(column, schema[column].type, schema[column].nullable, std::move(span));
}

std::vector<ExprPtr> columns_of(const Schema& schema) {
  return columns_of(schema, first_columns(schema.size()));
}

std::vector<ExprPtr> columns_of(const Schema& schema, const std::vector<size_t>& columns) {
  std::vector<ExprPtr> exprs;
  exprs.reserve(columns.size());
  for (const size_t column : columns) exprs.push_back(column_of(schema, column));
  return exprs;
}

Schema join_input_schema(const Node& left, const Node& right) {
  Schema schema = left.schema;
  schema.insert(schema.end(), right.schema.begin(), right.schema.end());
  return schema;
}

NodePtr make_scan(size_t table, const Schema& schema, NodeProperties properties,
                  double expected_rows) {
  return share_node({ScanNode{table, first_columns(schema.size()), expected_rows},
                     {},
                     schema,
                     std::move(properties)});
}

NodePtr narrow_scan(const Node& scan, const std::vector<size_t>& columns) {
  const auto& whole = std::get<ScanNode>(scan.op);
  return share_node({ScanNode{whole.table, pick(whole.columns, columns), whole.expected_rows},
                     {},
                     pick(scan.schema, columns),
                     select_properties(scan.properties, columns)});
}

NodePtr make_values(Schema schema, std::vector<WeightedRow> rows) {
  for (size_t i = 0; i < schema.size(); ++i) {
    schema[i].nullable =
        std::ranges::any_of(rows, [&](const WeightedRow& row) { return is_null(row.values[i]); });
  }
  return make_node(ValuesNode{std::move(rows)}, {}, std::move(schema));
}

NodePtr make_unit_row() { return make_values({}, {WeightedRow{}}); }

NodePtr make_filter(NodePtr input, std::vector<ExprPtr> conjuncts) {
  Schema schema = input->schema;
  for (const ExprPtr& conjunct : conjuncts) {
    if (conjunct->name != "not" || conjunct->args[0]->name != "is_null") continue;
    const Expr& tested = *conjunct->args[0]->args[0];
    if (tested.kind == ExprKind::Column) schema[tested.column].nullable = false;
  }
  return make_node(FilterNode{std::move(conjuncts)}, {std::move(input)}, std::move(schema));
}

NodePtr make_project(NodePtr input, std::vector<ExprPtr> exprs,
                     const std::vector<std::string>& names) {
  Schema schema;
  schema.reserve(exprs.size());
  for (size_t i = 0; i < exprs.size(); ++i) {
    const Expr& expr = *exprs[i];
    Field field = expr.kind == ExprKind::Column ? input->schema[expr.column]
                                                : Field{{}, expr.type, expr.nullable};
    if (i < names.size() && !names[i].empty()) {
      field.name = names[i];
    } else if (expr.kind != ExprKind::Column) {
      field.name = expr_to_string(expr, input->schema);
      if (field.name.size() > kMaxDerivedNameLength) field.name = "expr$" + std::to_string(i);
    }
    schema.push_back(std::move(field));
  }
  return make_node(ProjectNode{std::move(exprs)}, {std::move(input)}, std::move(schema));
}

NodePtr select_columns(NodePtr input, const std::vector<size_t>& columns) {
  if (columns == first_columns(input->schema.size())) return input;
  std::vector<ExprPtr> exprs = columns_of(input->schema, columns);
  return make_project(std::move(input), std::move(exprs));
}

NodePtr append_columns(NodePtr input, const std::vector<ExprPtr>& exprs,
                       std::vector<std::string> names) {
  if (exprs.empty()) return input;
  std::vector<ExprPtr> all = columns_of(input->schema);
  all.insert(all.end(), exprs.begin(), exprs.end());
  if (!names.empty()) names.insert(names.begin(), input->schema.size(), {});
  return make_project(std::move(input), std::move(all), names);
}

NodePtr make_join(JoinKind kind, NodePtr left, NodePtr right, std::vector<ExprPtr> conjuncts) {
  JoinNode join{.kind = kind,
                .conjuncts = std::move(conjuncts),
                .columns = first_columns(left->schema.size() + right->schema.size())};
  return make_join(std::move(join), std::move(left), std::move(right));
}

NodePtr make_join(JoinNode join, NodePtr left, NodePtr right) {
  const size_t left_width = left->schema.size();
  Schema schema;
  schema.reserve(join.columns.size());
  for (const size_t column : join.columns) {
    const bool from_left = column < left_width;
    schema.push_back(from_left ? left->schema[column] : right->schema[column - left_width]);
    if (preserves(join.kind, from_left ? 1 : 0)) schema.back().nullable = true;
  }
  return make_node(std::move(join), {std::move(left), std::move(right)}, std::move(schema));
}

NodePtr make_join_index(NodePtr input, std::vector<size_t> keys) {
  Schema schema = input->schema;
  return make_node(JoinIndexNode{std::move(keys)}, {std::move(input)}, std::move(schema));
}

NodePtr make_repartition(RepartitionNode repartition, NodePtr input) {
  Schema schema = input->schema;
  return make_node(std::move(repartition), {std::move(input)}, std::move(schema));
}

NodePtr make_aggregate(NodePtr input, std::vector<size_t> keys, std::vector<AggregateCall> calls) {
  return make_aggregate({std::move(keys), std::move(calls)}, std::move(input));
}

NodePtr make_aggregate(AggregateNode aggregate, NodePtr input) {
  Schema schema = pick(input->schema, aggregate.keys);
  for (const AggregateCall& call : aggregate.calls) {
    const bool nullable =
        call.function.nullable(can_be_empty(call, !aggregate.keys.empty(), input->schema));
    schema.push_back({call_name(call, input->schema), call.function.type, nullable});
  }
  if (aggregate.iterated) schema.push_back(input->schema.back());
  return make_node(std::move(aggregate), {std::move(input)}, std::move(schema));
}

NodePtr make_union(std::vector<NodePtr> inputs) {
  Schema schema = inputs.front()->schema;
  for (const NodePtr& input : inputs) {
    for (size_t i = 0; i < schema.size(); ++i) schema[i].nullable |= input->schema[i].nullable;
  }
  return make_node(UnionNode{}, std::move(inputs), std::move(schema));
}

// A set node stores the rows of both inputs in one index, whose layout follows its schema. So a
// column is nullable if it is in either input, although fewer NULLs may come out.
NodePtr make_set(SetKind kind, std::vector<NodePtr> inputs) {
  Schema schema = make_union(inputs)->schema;
  return make_node(SetNode{kind}, std::move(inputs), std::move(schema));
}

NodePtr make_domain(NodePtr input) {
  Schema schema = input->schema;
  return make_node(SetNode{.is_domain = true}, {std::move(input)}, std::move(schema));
}

NodePtr make_window(WindowNode window, NodePtr input) {
  Schema schema = input->schema;
  for (const WindowCall& call : window.calls) {
    schema.push_back({call.name, call.type, call.nullable});
  }
  return make_node(std::move(window), {std::move(input)}, std::move(schema));
}

NodePtr make_top_n(TopNNode top, NodePtr input) {
  Schema schema = input->schema;
  if (top.with_rank) schema.push_back({"rank", {TypeId::BigInt}, false});
  return make_node(std::move(top), {std::move(input)}, std::move(schema));
}

NodePtr make_unnest(UnnestNode unnest, NodePtr input) {
  Schema schema = input->schema;
  for (const Field& field : unnest.element) {
    schema.push_back(field);
    schema.back().nullable |= unnest.keeps_empty;
  }
  if (unnest.with_ordinality) {
    schema.push_back({"ordinality", {TypeId::Integer}, unnest.keeps_empty});
  }
  return make_node(std::move(unnest), {std::move(input)}, std::move(schema));
}

NodePtr make_time(TimeNode time, NodePtr input) {
  Schema schema = input->schema;
  std::ranges::move(added_columns(time, input->schema), std::back_inserter(schema));
  return make_node(std::move(time), {std::move(input)}, std::move(schema));
}

NodePtr make_clock() {
  const TimeNode clock{TimeNode::Clock{}};
  return make_node(clock, {}, added_columns(clock, {}));
}

NodePtr make_outer_row(size_t query, const Schema& row, std::vector<size_t> columns) {
  Schema schema = pick(row, columns);
  return make_node(OuterRowNode{query, std::move(columns)}, {}, std::move(schema));
}

NodePtr make_feedback(size_t recursion, Schema schema) {
  return make_node(FeedbackNode{recursion}, {}, std::move(schema));
}

NodePtr make_recursion(RecursionNode recursion, NodePtr body) {
  Schema schema = body->schema;
  if (recursion.iterated) schema.pop_back();
  return make_node(std::move(recursion), {std::move(body)}, std::move(schema));
}

}  // namespace frun
