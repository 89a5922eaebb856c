#include "core/plan/bind/asof.hpp"

#include <algorithm>
#include <array>

#include "core/plan/build.hpp"
#include "core/plan/rewrite/conjuncts.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun::binder {
namespace {

/// For each side, an expression over its own columns. Both have the same type.
struct SidePair {
  std::array<ExprPtr, 2> operands;
  bool mirrored = false;
};

std::optional<SidePair> compared_sides(const Expr& comparison, const Node& left,
                                       const Node& right) {
  if (!is_comparison(comparison)) return std::nullopt;
  const size_t width = left.schema.size();
  const auto first = join_side(*comparison.args[0], width);
  const auto second = join_side(*comparison.args[1], width);
  const auto type = common_type(comparison.args[0]->type, comparison.args[1]->type);
  if (!first || !second || first == second || !type) return std::nullopt;
  const ExprPtr own =
      renumber_columns(comparison.args[*second], right.schema, [&](size_t c) { return c - width; });
  return SidePair{{make_cast(comparison.args[*first], *type), make_cast(own, *type)}, first == 1};
}

ExprPtr null_like(const ExprPtr& expr) { return make_constant(expr->type, {}); }

/// One side's rows, with `pairs` as the first columns. Those from `required` on must have a value.
NodePtr with_pairs(const NodePtr& rows, size_t side, const std::vector<SidePair>& pairs,
                   size_t required, const std::vector<ExprPtr>& rest) {
  std::vector<ExprPtr> exprs;
  exprs.reserve(pairs.size() + rest.size());
  for (const SidePair& pair : pairs) exprs.push_back(pair.operands[side]);
  exprs.insert(exprs.end(), rest.begin(), rest.end());
  const NodePtr projected = make_project(rows, std::move(exprs));
  std::vector<ExprPtr> conjuncts;
  for (size_t i = required; i < pairs.size(); ++i)
    conjuncts.push_back(make_is_not_null(column_of(projected->schema, i)));
  return make_filter(projected, std::move(conjuncts));
}

/// The columns are the pairs; TRUE in a right row; the left columns; and the right columns, each
/// inside a ROW if it can be NULL.
NodePtr merged_sides(const NodePtr& left, const NodePtr& right,
                     const std::vector<SidePair>& pairs) {
  const ExprPtr marker = make_constant({TypeId::Boolean}, true);
  std::vector<ExprPtr> of_left{null_like(marker)};
  std::vector<ExprPtr> of_right{marker};
  for (const ExprPtr& column : columns_of(left->schema)) {
    of_left.push_back(column);
    of_right.push_back(null_like(column));
  }
  for (const ExprPtr& column : columns_of(right->schema)) {
    of_right.push_back(column->nullable ? make_row({column}, {"value"}) : column);
    of_left.push_back(null_like(of_right.back()));
  }
  return make_union({with_pairs(left, 0, pairs, pairs.size() - 1, of_left),
                     with_pairs(right, 1, pairs, 0, of_right)});
}

WindowCall carried_forward(const Schema& schema, size_t column, const Span& span) {
  std::vector<ExprPtr> args{column_of(schema, column)};
  WindowCall call = resolve_window("last_value", args, {}, true, span);
  call.args = {column};
  return call;
}

/// The keys, and then the time.
std::vector<SidePair> join_pairs(const Node& left, const Node& right,
                                 const std::vector<ExprPtr>& equalities, const Expr& match) {
  std::vector<SidePair> pairs;
  for (const ExprPtr& equality : split_conjuncts(equalities)) {
    const auto pair = equality->name == "=" ? compared_sides(*equality, left, right) : std::nullopt;
    if (!pair)
      throw DiagnosticError(equality->span,
                            "ON in an ASOF JOIN takes only equalities between the two sides");
    pairs.push_back(*pair);
  }
  const auto times = compared_sides(match, left, right);
  if (!times || match.name == "=" || match.name == "<>") {
    throw DiagnosticError(match.span,
                          "MATCH_CONDITION must compare a value of each side with >=, >, <= or <");
  }
  pairs.push_back(*times);
  return pairs;
}

}  // namespace

NodePtr make_asof_join(JoinKind kind, const NodePtr& left, const NodePtr& right,
                       const std::vector<ExprPtr>& equalities, const ExprPtr& match) {
  const std::vector<SidePair> pairs = join_pairs(*left, *right, equalities, *match);
  const NodePtr merged = merged_sides(left, right, pairs);
  const size_t time = pairs.size() - 1;
  const size_t marker = pairs.size();
  const size_t first_right = marker + 1 + left->schema.size();

  const bool looks_ahead = (match->name[0] == '<') != pairs[time].mirrored;
  const bool strict = match->name.size() == 1;
  WindowNode window{{first_columns(time), {{time, looks_ahead}, {marker, false, strict}}}};
  for (size_t column = first_right; column < merged->schema.size(); ++column) {
    window.calls.push_back(carried_forward(merged->schema, column, match->span));
  }
  window.calls.push_back(carried_forward(merged->schema, marker, match->span));
  const NodePtr carried = make_window(std::move(window), merged);
  const std::vector<ExprPtr> columns = columns_of(carried->schema);
  std::vector<ExprPtr> conjuncts{make_is_null(columns[marker])};
  if (kind == JoinKind::Inner) conjuncts.push_back(make_is_not_null(columns.back()));

  std::vector<ExprPtr> matched;
  std::vector<ExprPtr> timeless = columns_of(left->schema);
  for (const ExprPtr& own : timeless) {
    // A key or the time is stored anyway, and keeps its waterline.
    const auto pair = std::ranges::find_if(
        pairs, [&](const SidePair& p) { return same_expr(*p.operands[0], *own); });
    matched.push_back(
        columns[pair != pairs.end() ? pair - pairs.begin() : marker + 1 + own->column]);
  }
  for (size_t i = 0; i < right->schema.size(); ++i) {
    const ExprPtr& value = columns[merged->schema.size() + i];
    matched.push_back(right->schema[i].nullable ? make_field_at(value, 0) : value);
    timeless.push_back(null_like(matched.back()));
  }
  std::vector<std::string> names;
  for (const Field& field : join_input_schema(*left, *right)) names.push_back(field.name);
  NodePtr joined =
      make_project(make_filter(carried, std::move(conjuncts)), std::move(matched), names);
  const ExprPtr& left_time = pairs[time].operands[0];
  if (kind == JoinKind::Inner || !left_time->nullable) return joined;
  return make_union(
      {joined, make_project(make_filter(left, {make_is_null(left_time)}), std::move(timeless))});
}

}  // namespace frun::binder
