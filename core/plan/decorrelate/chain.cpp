#include "core/plan/decorrelate/chain.hpp"

#include <algorithm>

#include "core/plan/build.hpp"
#include "core/plan/graph.hpp"
#include "core/plan/rewrite/conjuncts.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun::decorrelation {
namespace {

size_t added_columns(const Node& stage) {
  return stage.schema.size() - stage.inputs[0]->schema.size();
}

std::vector<std::string> added_names(const Node& stage) {
  std::vector<std::string> names = column_names(stage);
  names.erase(names.begin(), names.begin() + std::ssize(stage.inputs[0]->schema));
  return names;
}

std::vector<size_t> concatenated(std::vector<size_t> first, const std::vector<size_t>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// `first`, followed by the numbers from `begin` to before `end`.
std::vector<size_t> with_range(std::vector<size_t> first, size_t begin, size_t end) {
  for (size_t column = begin; column < end; ++column) first.push_back(column);
  return first;
}

/// `exprs`, reading column `columns[c]` of `schema` for each c.
std::vector<ExprPtr> reading(std::vector<ExprPtr> exprs, const Schema& schema,
                             const std::vector<size_t>& columns) {
  for (ExprPtr& expr : exprs) {
    expr = renumber_columns(expr, schema, [&](size_t column) { return columns[column]; });
  }
  return exprs;
}

/// A replay of `right` after `left`, where the outer row's columns are in their own places.
Replay replay_after(const Chain& left, const Chain& right) {
  const std::vector<const Node*> stages = right.stages();
  const Node& outer = stages.empty() ? *right.tip : *stages[0]->inputs[0];
  return {left.tip, first_columns(outer.schema.size())};
}

bool can_drop_rows(const Node* stage) {
  if (const auto* unnest = std::get_if<UnnestNode>(&stage->op)) return !unnest->keeps_empty;
  return is_any_of<FilterNode>(*stage) || stage_join_kind(*stage) == JoinKind::Inner;
}

/// A left join with a chain that only computes columns, but for one inner join or unnest. That
/// stage pads instead of dropping, and all other columns are NULL where it has.
class PaddedChain {
 public:
  PaddedChain(const Chain& left, const Chain& right, const Node& core)
      : left_(left), right_(right), core_(core), replay_(replay_after(left, right)) {}

  Chain build(const std::vector<ExprPtr>& conjuncts) {
    for (const Node* stage : right_.stages()) {
      if (stage == &core_ && is_any_of<UnnestNode>(core_)) {
        add_unnest();
      } else if (stage == &core_) {
        add_join(conjuncts);
      } else if (matched_) {
        std::vector<ExprPtr> exprs = stage_exprs(*stage);
        for (ExprPtr& expr : exprs) expr = only_if(matched_, replay_.translate(expr));
        replay_.advance(append_columns(replay_.rows, exprs, added_names(*stage)), exprs.size());
      } else {
        replay_.add(*stage);
      }
    }
    std::vector<ExprPtr> outputs = columns_of(schema(), left_.outputs);
    for (const size_t column : right_.outputs) {
      const ExprPtr value = column_of(schema(), replay_.positions[column]);
      outputs.push_back(precedes_core(column) ? only_if(matched_, value) : value);
    }
    return project_chain({replay_.rows, first_columns(schema().size())}, outputs);
  }

 private:
  const Schema& schema() const { return replay_.rows->schema; }
  bool precedes_core(size_t column) const { return column < core_.inputs[0]->schema.size(); }

  bool needs_marker() const {
    return right_.tip.get() != &core_ ||
           std::ranges::any_of(right_.outputs, [&](size_t c) { return precedes_core(c); });
  }

  void mark_by_last_column() {
    matched_ = make_is_not_null(column_of(schema(), schema().size() - 1));
  }

  void add_unnest() {
    UnnestNode unnest = std::get<UnnestNode>(core_.op);
    unnest.column = replay_.positions[unnest.column];
    unnest.keeps_empty = unnest.with_ordinality = true;
    replay_.advance(make_unnest(std::move(unnest), replay_.rows), added_columns(core_));
    mark_by_last_column();
  }

  void add_join(const std::vector<ExprPtr>& more) {
    const bool marked = needs_marker();
    NodePtr rows = core_.inputs[1];
    if (marked) rows = append_columns(rows, {make_constant({TypeId::Boolean}, true)}, {"matched"});
    const NodePtr before = replay_.rows;
    replay_.advance(make_join(JoinKind::Inner, before, rows, {}), added_columns(core_));
    std::vector<ExprPtr> conjuncts = reading(stage_exprs(core_), schema(), replay_.positions);
    if (!more.empty()) {
      const auto columns = concatenated(left_.outputs, pick(replay_.positions, right_.outputs));
      std::ranges::copy(reading(more, schema(), columns), std::back_inserter(conjuncts));
    }
    replay_.rows = make_join(JoinKind::Left, before, rows, std::move(conjuncts));
    if (marked) mark_by_last_column();
  }

  const Chain& left_;
  const Chain& right_;
  const Node& core_;
  Replay replay_;
  /// Whether the core found a match; null before it, and where nothing asks.
  ExprPtr matched_;
};

}  // namespace

std::vector<const Node*> Chain::stages() const {
  std::vector<const Node*> stages;
  for (const Node* node = tip.get(); !node->inputs.empty(); node = node->inputs[0].get()) {
    stages.push_back(node);
  }
  std::ranges::reverse(stages);
  return stages;
}

std::vector<ExprPtr> stage_exprs(const Node& stage) {
  if (const auto* filter = std::get_if<FilterNode>(&stage.op)) return filter->conjuncts;
  if (const auto* join = std::get_if<JoinNode>(&stage.op)) return join->conjuncts;
  const auto* project = std::get_if<ProjectNode>(&stage.op);
  if (!project) return {};
  return {project->exprs.begin() + std::ssize(stage.inputs[0]->schema), project->exprs.end()};
}

std::optional<JoinKind> stage_join_kind(const Node& stage) {
  const auto* join = std::get_if<JoinNode>(&stage.op);
  return join ? std::optional(join->kind) : std::nullopt;
}

ExprPtr Replay::translate(const ExprPtr& expr) const {
  return reading({expr}, rows->schema, positions)[0];
}

void Replay::advance(NodePtr next, size_t count) {
  positions = with_range(std::move(positions), rows->schema.size(), rows->schema.size() + count);
  rows = std::move(next);
}

void Replay::add(const Node& stage) {
  const size_t count = added_columns(stage);
  if (const auto* unnest = std::get_if<UnnestNode>(&stage.op)) {
    UnnestNode moved = *unnest;
    moved.column = positions[moved.column];
    advance(make_unnest(std::move(moved), rows), count);
  } else if (const auto kind = stage_join_kind(stage)) {
    const size_t width = rows->schema.size();
    const auto conjuncts = reading(stage_exprs(stage), join_input_schema(*rows, *stage.inputs[1]),
                                   with_range(positions, width, width + count));
    advance(make_join(*kind, rows, stage.inputs[1], conjuncts), count);
  } else {
    const std::vector<ExprPtr> exprs = reading(stage_exprs(stage), rows->schema, positions);
    advance(is_any_of<FilterNode>(stage) ? make_filter(rows, exprs)
                                         : append_columns(rows, exprs, added_names(stage)),
            count);
  }
}

Chain Replay::add_all(const Chain& chain) {
  for (const Node* stage : chain.stages()) add(*stage);
  return {rows, pick(positions, chain.outputs)};
}

// Conjuncts join those of the last stage where they can, which keeps a chain that is one join so.
Chain filter_chain(Chain chain, const std::vector<ExprPtr>& conjuncts) {
  std::vector<ExprPtr> all = split_conjuncts(reading(conjuncts, chain.tip->schema, chain.outputs));
  if (all.empty()) return chain;
  const NodePtr last = chain.tip;
  if (stage_join_kind(*last) == JoinKind::Inner) {
    const std::vector<ExprPtr> earlier = stage_exprs(*last);
    all.insert(all.begin(), earlier.begin(), earlier.end());
    chain.tip = make_join(JoinKind::Inner, last->inputs[0], last->inputs[1], std::move(all));
  } else {
    chain.tip = make_filter(last, std::move(all));
  }
  return chain;
}

Chain project_chain(Chain chain, const std::vector<ExprPtr>& exprs,
                    const std::vector<std::string>& names) {
  std::vector<ExprPtr> computed;
  std::vector<std::string> computed_names;
  std::vector<size_t> outputs;
  for (const ExprPtr& expr : reading(exprs, chain.tip->schema, chain.outputs)) {
    const bool is_column = expr->kind == ExprKind::Column;
    outputs.push_back(is_column ? expr->column : chain.tip->schema.size() + computed.size());
    if (is_column) continue;
    computed.push_back(expr);
    if (!names.empty()) computed_names.push_back(names[outputs.size() - 1]);
  }
  return {append_columns(std::move(chain.tip), computed, std::move(computed_names)),
          std::move(outputs)};
}

Chain unnest_chain(Chain chain, UnnestNode unnest) {
  unnest.column = chain.outputs[unnest.column];
  const NodePtr tip = make_unnest(std::move(unnest), chain.tip);
  return {tip, with_range(std::move(chain.outputs), chain.tip->schema.size(), tip->schema.size())};
}

Chain join_outer_row(const NodePtr& outer, JoinKind kind, NodePtr independent,
                     std::vector<ExprPtr> conjuncts) {
  conjuncts = rebind(std::move(conjuncts), join_input_schema(*outer, *independent));
  const NodePtr tip = make_join(kind, outer, std::move(independent), std::move(conjuncts));
  return {tip, with_range({}, outer->schema.size(), tip->schema.size())};
}

Chain inner_join_chains(const Chain& left, const Chain& right,
                        const std::vector<ExprPtr>& conjuncts) {
  Chain both = replay_after(left, right).add_all(right);
  both.outputs = concatenated(left.outputs, both.outputs);
  return filter_chain(std::move(both), conjuncts);
}

std::optional<Chain> left_join_chains(const Chain& left, const Chain& right,
                                      const std::vector<ExprPtr>& conjuncts) {
  std::vector<const Node*> stages = right.stages();
  const std::vector<ExprPtr> condition = split_conjuncts(conjuncts);
  if (condition.empty() && std::ranges::none_of(stages, can_drop_rows)) {
    return inner_join_chains(left, right, {});
  }
  std::erase_if(stages, [](const Node* stage) { return is_any_of<ProjectNode>(*stage); });
  if (stages.size() != 1 || !can_drop_rows(stages[0]) || is_any_of<FilterNode>(*stages[0])) {
    return std::nullopt;
  }
  const bool ends_in_join = stage_join_kind(*right.tip).has_value();
  if (!condition.empty() && !ends_in_join) return std::nullopt;
  return PaddedChain(left, right, *stages[0]).build(condition);
}

}  // namespace frun::decorrelation
