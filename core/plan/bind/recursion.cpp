#include "core/plan/bind/recursion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/data/column_list.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/types.hpp"
#include "core/plan/build.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun::binder {
namespace {

Schema all_nullable(Schema schema) {
  for (Field& field : schema) field.nullable = true;
  return schema;
}

/// The recursions whose rows `body` reads, but for those that lie within it.
std::set<size_t> recursions_read(const NodePtr& body) {
  std::set<size_t> ids;
  for (const NodePtr& node : topological_order({body})) {
    if (const auto* feedback = std::get_if<FeedbackNode>(&node->op))
      ids.insert(feedback->recursion);
    if (const auto* recursion = std::get_if<RecursionNode>(&node->op)) ids.erase(recursion->id);
  }
  return ids;
}

/// The nodes of `body` that depend on the rows of recursion `id`. A correlated subquery is run for
/// a domain of those rows, but gives each what it would give it alone; `but_subqueries` leaves that
/// out.
NodeSet loop_of(const NodePtr& body, size_t id, bool but_subqueries = false) {
  NodeSet loop;
  for (const NodePtr& node : topological_order({body})) {
    const auto* set = std::get_if<SetNode>(&node->op);
    if (but_subqueries && set && set->is_domain) continue;
    const auto* feedback = std::get_if<FeedbackNode>(&node->op);
    const auto in_loop = [&](const NodePtr& input) { return loop.contains(input.get()); };
    if (feedback ? feedback->recursion == id : std::ranges::any_of(node->inputs, in_loop)) {
      loop.insert(node.get());
    }
  }
  return loop;
}

/// What no recursion can have in its loop, or nothing.
std::string_view beyond_recursion(const Node& node) {
  if (std::holds_alternative<RecursionNode>(node.op)) return "another recursion";
  if (std::holds_alternative<WindowNode>(node.op)) return "a window function";
  if (std::holds_alternative<TimeNode>(node.op)) return "HOP, SESSION or LATENESS";
  if (std::holds_alternative<TopNNode>(node.op)) return "LIMIT, OFFSET or DISTINCT ON";
  const auto* set = std::get_if<SetNode>(&node.op);
  if (set && set->kind == SetKind::IntersectAll) return "INTERSECT ALL";
  if (set && set->kind == SetKind::ExceptAll) return "EXCEPT ALL";
  return {};
}

/// What gives another answer on the last iteration's rows, as SQL has it, than on all rows so far.
std::string_view beyond_working_table(const Node& node, const NodeSet& loop, bool distinct) {
  if (std::holds_alternative<AggregateNode>(node.op)) return "an aggregate";
  if (const auto* set = std::get_if<SetNode>(&node.op)) {
    if (set->kind != SetKind::Distinct) return "INTERSECT or EXCEPT";
    return distinct ? "" : "DISTINCT";
  }
  const auto* join = std::get_if<JoinNode>(&node.op);
  for (size_t side = 0; join != nullptr && side < 2; ++side) {
    if (!loop.contains(node.inputs[side].get())) continue;
    if (loop.contains(node.inputs[1 - side].get())) return "a join of two uses";
    if (preserves(join->kind, 1 - side)) return "the padded side of an outer join";
  }
  return {};
}

void check_loop(const NodeSet& loop, const ast::Name& name) {
  for (const Node* node : loop) {
    const std::string_view construct = beyond_recursion(*node);
    if (!construct.empty()) refuse(name.span, fmt::format("{} within a recursion", construct));
  }
}

/// Each FeedbackNode that `replacements` has gives way to its replacement.
Roots replace_feedback(const Roots& roots, const std::map<size_t, NodePtr>& replacements) {
  return rewrite_up(roots, [&](const NodePtr& node, const NodeSet&) {
    const auto* feedback = std::get_if<FeedbackNode>(&node->op);
    const auto found = feedback ? replacements.find(feedback->recursion) : replacements.end();
    return found == replacements.end() ? node : found->second;
  });
}

/// Holds the rows of several views as one relation: the number of the view, then each view's
/// columns, which are NULL in the rows of the others.
class TaggedRows {
 public:
  void add(const Schema& view) {
    offsets_.push_back(schema_.size() + view.size());
    schema_.insert(schema_.end(), view.begin(), view.end());
  }
  const Schema& schema() const { return schema_; }

  NodePtr tag(size_t view, const NodePtr& rows) const {
    std::vector<ExprPtr> exprs{number(view)};
    for (size_t column = 1; column < schema_.size(); ++column) {
      const bool own = column >= offsets_[view] && column < offsets_[view + 1];
      exprs.push_back(own ? column_of(rows->schema, column - offsets_[view])
                          : make_constant(schema_[column].type, {}));
    }
    return make_project(rows, std::move(exprs), column_names(*make_feedback(0, schema_)));
  }

  NodePtr untag(size_t view, const NodePtr& tagged) const {
    std::vector<size_t> columns = first_columns(offsets_[view + 1] - offsets_[view]);
    for (size_t& column : columns) column += offsets_[view];
    return select_columns(
        make_filter(tagged, {make_call("=", {column_of(tagged->schema, 0), number(view)})}),
        columns);
  }

 private:
  ExprPtr number(size_t view) const {
    return make_constant(schema_[0].type, static_cast<int64_t>(view));
  }

  Schema schema_{{"view", {TypeId::Integer}}};
  std::vector<size_t> offsets_{1};
};

}  // namespace

Relation bind_recursive_table(const Context& context, const ast::CommonTable& table) {
  const auto* operation = std::get_if<ast::SetOperation>(&table.query->body);
  const bool is_union = operation && operation->kind == ast::SetOperation::Kind::Union;
  Relation relation =
      bind_query(context, is_union ? *operation->operands[0] : *table.query).relation;
  relation.rename(table.columns, table.name);
  if (!is_union) return relation;

  // The columns start with the first operand's types, and widen until they hold every operand's.
  constexpr int kMaxWidenings = 3;
  const size_t id = context.limits.new_recursion();
  Schema schema = all_nullable(relation.node->schema);
  NodePtr body;
  for (int widenings = 0;; ++widenings) {
    Catalog catalog(&context.catalog);
    catalog.add(table.name, {make_feedback(id, schema), relation.names});
    body = bind_query(context.with(catalog), *table.query).relation.node;
    if (widenings == kMaxWidenings ||
        std::ranges::equal(schema, body->schema, {}, &Field::type, &Field::type)) {
      break;
    }
    for (size_t i = 0; i < schema.size(); ++i) {
      DataType type = body->schema[i].type;
      if (type != schema[i].type) {
        if (type.id == TypeId::Decimal) type.precision = kMaxDecimalPrecision;
        if (type.is_text()) type = {TypeId::Varchar};
      }
      schema[i].type = type;
    }
  }

  check_loop(loop_of(body, id), table.name);
  const NodeSet loop = loop_of(body, id, true);
  for (const Node* node : loop) {
    const std::string_view construct = beyond_working_table(*node, loop, !operation->all);
    if (construct.empty()) continue;
    throw DiagnosticError(
        table.name.span,
        fmt::format("WITH RECURSIVE cannot read \"{}\" through {}", table.name.text, construct),
        "a view made with DECLARE RECURSIVE VIEW can");
  }
  relation.node = make_recursion({id, table.name.span, !operation->all},
                                 cast_columns(body, schema, table.name.span));
  return relation;
}

Relation RecursiveViews::declare(const Context& context, const ast::Name& name,
                                 const ast::Fields& columns) {
  const size_t id = context.limits.new_recursion();
  undefined_[name.text] = id;
  Declared& view = declared_[id] = {name};
  Schema schema;
  for (const ast::Field& column : columns) {
    schema.push_back(
        {column.name.text, bind_type(context, *column.type), true, column.name.quoted});
    view.placeholder.names.push_back(column.name);
  }
  require_distinct(view.placeholder.names, fmt::format("view \"{}\"", name.text));
  view.placeholder.node = make_feedback(id, std::move(schema));
  return view.placeholder;
}

bool RecursiveViews::awaits(const std::string& name) const { return undefined_.contains(name); }

BoundQuery RecursiveViews::define(const ast::Name& name, BoundQuery bound) {
  const Relation& query = bound.relation;
  Declared& view = declared_.at(undefined_.extract(name.text).mapped());
  if (!query.node || !view.placeholder.node) abandon();
  const Schema& declared = view.placeholder.node->schema;
  if (declared.size() != query.names.size()) {
    throw DiagnosticError(
        name.span, fmt::format("view \"{}\" has {} columns, but was declared with {}", name.text,
                               query.names.size(), declared.size()));
  }
  for (size_t i = 0; i < declared.size(); ++i) {
    unify(declared[i].type, query.node->schema[i].type,
          fmt::format("column \"{}\" and its declaration", declared[i].name), name.span);
  }
  view.body = cast_columns(query.node, declared, name.span);
  if (bound.ordered_root->schema.size() > declared.size()) {
    refuse(name.span, "ordering a recursive view by anything but its columns");
  }
  return {view.placeholder, view.placeholder.node, std::move(bound.order_by)};
}

void RecursiveViews::resolve(std::vector<View>& views) const {
  if (declared_.empty()) return;
  if (!undefined_.empty()) {
    const ast::Name& name = declared_.at(undefined_.begin()->second).name;
    throw DiagnosticError(name.span,
                          fmt::format("view \"{}\" is declared, but not defined", name.text));
  }
  Replacements finished;
  for (const std::vector<size_t>& group : groups()) tie(group, finished);
  Roots roots;
  for (const View& view : views) roots.insert(roots.end(), {view.root, view.ordered_root});
  roots = replace_feedback(roots, finished);
  for (size_t i = 0; i < views.size(); ++i) {
    views[i].root = roots[2 * i];
    views[i].ordered_root = roots[2 * i + 1];
  }
}

std::vector<std::vector<size_t>> RecursiveViews::groups() const {
  std::map<size_t, std::set<size_t>> reads;
  for (const auto& [id, view] : declared_) reads[id] = recursions_read(view.body);
  // Views read each other exactly when they reach the same views, and a reader reaches more.
  std::map<std::pair<size_t, std::set<size_t>>, std::vector<size_t>> by_reach;
  for (const auto& [id, view] : declared_) {
    std::set<size_t> reached{id};
    for (std::vector<size_t> open{id}; !open.empty();) {
      const size_t reader = open.back();
      open.pop_back();
      for (const size_t read : reads[reader]) {
        if (reached.insert(read).second) open.push_back(read);
      }
    }
    by_reach[{reached.size(), reached}].push_back(id);
  }
  std::vector<std::vector<size_t>> groups;
  for (auto& [reach, group] : by_reach) groups.push_back(std::move(group));
  return groups;
}

void RecursiveViews::tie(const std::vector<size_t>& group, Replacements& finished) const {
  const size_t id = group.front();
  const ast::Name& name = declared_.at(id).name;
  TaggedRows layout;
  Roots bodies;
  for (const size_t member : group) {
    layout.add(declared_.at(member).placeholder.node->schema);
    bodies.push_back(declared_.at(member).body);
  }
  const bool single = group.size() == 1;
  const NodePtr feedback = make_feedback(id, layout.schema());
  for (size_t i = 0; !single && i < group.size(); ++i)
    finished[group[i]] = layout.untag(i, feedback);
  bodies = replace_feedback(bodies, finished);
  for (size_t i = 0; !single && i < group.size(); ++i) bodies[i] = layout.tag(i, bodies[i]);

  const NodePtr body = make_set(SetKind::Distinct, {single ? bodies[0] : make_union(bodies)});
  check_loop(loop_of(body, id), name);
  const NodePtr recursion = make_recursion({id, name.span, true}, body);
  for (size_t i = 0; i < group.size(); ++i) {
    finished[group[i]] = single ? recursion : layout.untag(i, recursion);
  }
}

}  // namespace frun::binder
