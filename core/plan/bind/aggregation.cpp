#include "core/plan/bind/aggregation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/plan/bind/collections.hpp"
#include "core/plan/build.hpp"
#include "core/plan/rewrite/expressions.hpp"

namespace frun::binder {
namespace {

/// The number of keys if `expr` is none.
size_t key_number(const Grouping& grouping, const Expr& expr) {
  const auto same = [&](const ExprPtr& key) { return same_expr(*key, expr); };
  return std::ranges::find_if(grouping.keys, same) - grouping.keys.begin();
}

AggregateCall make_aggregate_call(const Term& term, ExprList& columns) {
  const auto& form = std::get<AggregateTerm>(term.form);
  AggregateCall call{.function = form.function, .distinct = form.distinct, .span = term.span};
  if (form.filtered) call.filter = columns.add(term.operands.back());
  for (size_t i = 0; i + (form.filtered ? 1 : 0) < term.operands.size(); ++i) {
    call.args.push_back(columns.add(term.operands[i]));
  }
  return call;
}

std::vector<size_t> grouping_arguments(const Term& term, const Grouping& grouping) {
  std::vector<size_t> keys;
  for (const ExprPtr& operand : term.operands) {
    keys.push_back(key_number(grouping, *operand));
    if (keys.back() < grouping.keys.size()) continue;
    throw DiagnosticError(term.span, "each argument of GROUPING must be in GROUP BY");
  }
  return keys;
}

/// The groups of one grouping set. `input` starts with all `key_count` keys; those that the set
/// leaves out are NULL. Each of `groupings` lists the keys of one GROUPING, or none for GROUP_ID,
/// which is `repeats`.
NodePtr group_by_set(const NodePtr& input, size_t key_count, const std::vector<size_t>& set,
                     const std::vector<AggregateCall>& calls,
                     const std::vector<std::vector<size_t>>& groupings, int64_t repeats) {
  NodePtr groups = make_aggregate(input, set, calls);
  if (set.size() == key_count && groupings.empty()) return groups;
  const auto is_grouped = [&](size_t key) { return std::ranges::binary_search(set, key); };
  std::vector<ExprPtr> exprs;
  std::vector<std::string> names;
  size_t next = 0;
  for (size_t key = 0; key < key_count; ++key) {
    exprs.push_back(is_grouped(key) ? column_of(groups->schema, next++)
                                    : make_constant(input->schema[key].type, {}));
    names.push_back(input->schema[key].name);
  }
  while (next < groups->schema.size()) exprs.push_back(column_of(groups->schema, next++));
  for (const std::vector<size_t>& keys : groupings) {
    int64_t bits = 0;
    for (const size_t key : keys) bits = 2 * bits + (is_grouped(key) ? 0 : 1);
    exprs.push_back(make_constant({TypeId::BigInt}, keys.empty() ? repeats : bits));
  }
  return make_project(groups, std::move(exprs), names);
}

}  // namespace

Groups make_groups(Rows& rows, const Terms& terms, Grouping grouping, const Span& span) {
  const size_t key_count = grouping.keys.size();
  std::vector<size_t> values = terms.group_values();
  std::ranges::stable_partition(
      values, [&](size_t column) { return terms.find(column)->is<AggregateTerm>(); });
  Limits::check_branches(grouping.sets.size(), key_count + values.size(), "grouping sets", span);

  Groups groups;
  ExprList columns;
  for (const ExprPtr& key : grouping.keys) columns.add(key);
  std::vector<AggregateCall> calls;
  std::vector<std::vector<size_t>> groupings;
  for (const size_t column : values) {
    const Term& term = *terms.find(column);
    groups.values[column] = key_count + calls.size() + groupings.size();
    if (term.is<AggregateTerm>()) {
      calls.push_back(make_aggregate_call(term, columns));
    } else {
      groupings.push_back(grouping_arguments(term, grouping));
    }
  }
  Limits::check_width(columns.exprs().size(), span);

  const NodePtr input = rows.project(columns.exprs());
  align_collections(calls, input->schema);
  std::map<std::vector<size_t>, int64_t> repeats;
  std::vector<NodePtr> branches;
  branches.reserve(grouping.sets.size());
  for (const std::vector<size_t>& set : grouping.sets) {
    branches.push_back(group_by_set(input, key_count, set, calls, groupings, repeats[set]++));
  }
  groups.node = branches.size() == 1 ? branches[0] : make_union(std::move(branches));
  groups.grouping = std::move(grouping);
  return groups;
}

ExprPtr RowBinder::row_form(const ast::Expr& expr) const {
  const auto found = row_forms_.find(&expr);
  return found == row_forms_.end() ? nullptr : found->second;
}

ExprPtr RowBinder::bind_node(const ast::Expr& expr, const Clause& clause) {
  ExprPtr bound = ExprBinder::bind_node(expr, clause);
  row_forms_[&expr] = bound;
  return bound;
}

ExprPtr GroupBinder::find_key(const Expr& row_form, const Span& span) const {
  const size_t key = key_number(groups_.grouping, row_form);
  return key < groups_.grouping.keys.size() ? column_of(groups_.node->schema, key, span) : nullptr;
}

ExprPtr GroupBinder::bind_node(const ast::Expr& expr, const Clause& clause) {
  const ExprPtr row_form = rows_.row_form(expr);
  if (!row_form) return ExprBinder::bind_node(expr, clause);
  // A constant stays one even if it is a key, because some functions need constant arguments.
  const bool is_constant = row_form->kind == ExprKind::Constant;
  if (ExprPtr key = find_key(*row_form, expr.span)) return is_constant ? row_form : key;
  if (is_constant) return ExprBinder::bind_node(expr, clause);
  // TUMBLE_END is its window's start plus a constant, though it is not written so.
  if (row_form->name == "+" && row_form->args[0]->name == "tumble" &&
      row_form->args[1]->kind == ExprKind::Constant) {
    if (ExprPtr start = find_key(*row_form->args[0], expr.span)) {
      return make_call("+", {std::move(start), row_form->args[1]}, expr.span);
    }
  }
  const Term* term = rows_.terms().find(*row_form);
  if (term && term->is<OuterTerm>()) return add_term(*term);
  if (term && term->is<AggregateTerm, GroupingTerm>()) {
    return column_of(groups_.node->schema, groups_.values.at(row_form->column), expr.span);
  }
  return ExprBinder::bind_node(expr, clause);
}

ExprPtr GroupBinder::bind_column(const Scope::Column& column, const Span& span) {
  if (ExprPtr key = find_key(*rows_.bind_column(column, span), span)) return key;
  throw DiagnosticError(
      span, fmt::format("column \"{}\" is neither grouped nor aggregated", column.name.text),
      "add it to GROUP BY, or use it inside an aggregate such as MAX");
}

}  // namespace frun::binder
