#include "core/plan/decorrelate/detach.hpp"

#include <algorithm>
#include <limits>

#include "core/plan/build.hpp"
#include "core/plan/graph.hpp"
#include "core/plan/rewrite/conjuncts.hpp"
#include "core/plan/rewrite/expressions.hpp"

namespace frun::decorrelation {
namespace {

/// The position of an outer column that the rows do not hold.
constexpr size_t kAbsentColumn = std::numeric_limits<size_t>::max();

std::vector<size_t> stage_columns_read(const Node& stage) {
  if (const auto* unnest = std::get_if<UnnestNode>(&stage.op)) return {unnest->column};
  std::vector<size_t> columns;
  for (const ExprPtr& expr : stage_exprs(stage)) {
    for_each_column(*expr, [&](size_t column) { columns.push_back(column); });
  }
  return columns;
}

std::vector<size_t> outer_columns_read(const std::vector<Chain>& chains, size_t outer_width) {
  std::vector<size_t> columns;
  for (const Chain& chain : chains) {
    std::ranges::copy(chain.outputs, std::back_inserter(columns));
    for (const Node* stage : chain.stages()) {
      std::ranges::copy(stage_columns_read(*stage), std::back_inserter(columns));
    }
  }
  std::erase_if(columns, [&](size_t column) { return column >= outer_width; });
  return sorted_set(std::move(columns));
}

NodePtr keys_then_outputs(std::vector<size_t> keys, const Chain& replayed) {
  keys.insert(keys.end(), replayed.outputs.begin(), replayed.outputs.end());
  return select_columns(replayed.tip, keys);
}

/// The columns of its first input whose values `node` puts out in `columns`, if it drops no row.
std::optional<std::vector<size_t>> copied_columns(const Node& node, std::vector<size_t> columns) {
  if (const auto* project = std::get_if<ProjectNode>(&node.op)) {
    for (size_t& column : columns) {
      if (project->exprs[column]->kind != ExprKind::Column) return std::nullopt;
      column = project->exprs[column]->column;
    }
    return columns;
  }
  if (stage_join_kind(node) != JoinKind::Left) return std::nullopt;
  columns = pick(std::get<JoinNode>(node.op).columns, columns);
  if (std::ranges::max(columns) >= node.inputs[0]->schema.size()) return std::nullopt;
  return columns;
}

/// Reads below the joins of earlier subqueries, so that those of one query can share a domain.
NodePtr domain_of(NodePtr rows, std::vector<size_t> columns) {
  while (auto copied = copied_columns(*rows, columns)) {
    columns = std::move(*copied);
    rows = rows->inputs[0];
  }
  return make_domain(select_columns(std::move(rows), columns));
}

/// Detaches a chain without the domain, if it can.
class EqualityKeys {
 public:
  explicit EqualityKeys(size_t outer_width)
      : outer_width_(outer_width),
        replay_{make_unit_row(), std::vector(outer_width, kAbsentColumn)} {}

  std::optional<Detached> detach(const Chain& chain) {
    for (const Node* stage : chain.stages()) {
      if (!add(*stage)) return std::nullopt;
    }
    if (!holds(chain.outputs)) return std::nullopt;
    return Detached{
        keys_then_outputs(keys_, {replay_.rows, pick(replay_.positions, chain.outputs)}),
        keys_.size(), conditions_};
  }

 private:
  /// Columns that are still to come count as held.
  bool holds(const std::vector<size_t>& columns) const {
    return std::ranges::none_of(columns, [&](size_t column) {
      return column < outer_width_ && replay_.positions[column] == kAbsentColumn;
    });
  }

  bool add(const Node& stage) {
    if (stage_join_kind(stage) == JoinKind::Inner) {
      const NodePtr& rows = stage.inputs[1];
      const bool is_first = replay_.rows == start_;
      replay_.advance(is_first ? rows : make_join(JoinKind::Inner, replay_.rows, rows, {}),
                      rows->schema.size());
    } else if (!is_any_of<FilterNode>(stage)) {
      if (std::ranges::any_of(stage_exprs(stage), &Expr::can_fail)) return false;
      if (!holds(stage_columns_read(stage))) return false;
      replay_.add(stage);
      return true;
    }
    return add_conjuncts(stage_exprs(stage));
  }

  bool add_conjuncts(const std::vector<ExprPtr>& conjuncts) {
    std::vector<ExprPtr> rest;
    for (const ExprPtr& conjunct : conjuncts) {
      if (join_side(*conjunct, outer_width_) == 0) {
        conditions_.push_back(conjunct);
      } else if (!add_key(*conjunct)) {
        rest.push_back(conjunct);
      }
    }
    for (ExprPtr& conjunct : rest) {
      if (conjunct->can_fail || !holds(columns_read(*conjunct))) return false;
      conjunct = replay_.translate(conjunct);
    }
    if (!rest.empty()) replay_.rows = make_filter(replay_.rows, std::move(rest));
    return true;
  }

  /// Takes a conjunct that equates a value of the outer row with one of the chain's own.
  bool add_key(const Expr& conjunct) {
    if (!is_call(conjunct, "=") && !is_call(conjunct, "is_not_distinct_from")) return false;
    const size_t outer_side = join_side(*conjunct.args[0], outer_width_) == 0 ? 0 : 1;
    const ExprPtr& outer = conjunct.args[outer_side];
    const ExprPtr& own = conjunct.args[1 - outer_side];
    if (join_side(*outer, outer_width_) != 0 || join_side(*own, outer_width_) != 1) return false;
    if (own->can_fail) return false;

    const ExprPtr key = replay_.translate(own);
    const bool is_column = key->kind == ExprKind::Column;
    const size_t column = is_column ? key->column : replay_.rows->schema.size();
    if (!is_column) replay_.rows = append_columns(replay_.rows, {key});
    const ExprPtr read = make_column(outer_width_ + keys_.size(), key->type, true, own->span);
    conditions_.push_back(make_call(conjunct.name, {outer, read}, conjunct.span));
    keys_.push_back(column);
    if (outer->kind == ExprKind::Column && outer->type == key->type) {
      replay_.positions[outer->column] = column;
    }
    return true;
  }

  size_t outer_width_;
  Replay replay_;
  NodePtr start_ = replay_.rows;
  std::vector<size_t> keys_;
  std::vector<ExprPtr> conditions_;
};

bool same_conditions(const Detached& a, const Detached& b) {
  const auto same = [](const ExprPtr& x, const ExprPtr& y) { return same_expr(*x, *y); };
  const auto same_type = [&](size_t key) {
    return a.rows->schema[key].type == b.rows->schema[key].type;
  };
  return a.keys == b.keys && std::ranges::all_of(first_columns(a.keys), same_type) &&
         std::ranges::equal(a.conditions, b.conditions, same);
}

}  // namespace

std::vector<Detached> Detacher::detach(const std::vector<Chain>& chains, bool can_fail) {
  const size_t outer_width = outer_->schema.size();
  const std::vector<size_t> columns = outer_columns_read(chains, outer_width);
  std::vector<Detached> detached;
  for (size_t i = 0; i < chains.size() && (!can_fail || columns.empty()); ++i) {
    std::optional<Detached> one = EqualityKeys(outer_width).detach(chains[i]);
    if (!one || (i > 0 && !same_conditions(*one, detached[0]))) break;
    detached.push_back(std::move(*one));
  }
  if (detached.size() == chains.size()) return detached;
  detached.clear();
  for (const Chain& chain : chains) detached.push_back(over_domain(chain, columns));
  return detached;
}

NodePtr Detacher::all_rows(const Chain& chain) {
  const Detached detached = over_domain(chain, outer_columns_read({chain}, outer_->schema.size()));
  std::vector<size_t> outputs = first_columns(detached.rows->schema.size());
  outputs.erase(outputs.begin(), outputs.begin() + static_cast<ptrdiff_t>(detached.keys));
  return select_columns(detached.rows, outputs);
}

Detached Detacher::over_domain(const Chain& chain, const std::vector<size_t>& columns) {
  NodePtr& domain = domains_[columns];
  if (!domain) domain = columns.empty() ? make_unit_row() : domain_of(rows_, columns);
  const size_t outer_width = outer_->schema.size();
  Replay replay{domain, std::vector(outer_width, kAbsentColumn)};
  std::vector<ExprPtr> conditions;
  for (size_t key = 0; key < columns.size(); ++key) {
    replay.positions[columns[key]] = key;
    const ExprPtr outer = column_of(outer_->schema, columns[key]);
    conditions.push_back(make_same_value(outer, make_column(outer_width + key, outer->type, true)));
  }
  return {keys_then_outputs(first_columns(columns.size()), replay.add_all(chain)), columns.size(),
          std::move(conditions)};
}

}  // namespace frun::decorrelation
