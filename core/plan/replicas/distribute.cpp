#include "core/plan/replicas/distribute.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "core/functions/aggregates/accumulator.hpp"
#include "core/plan/build.hpp"
#include "core/plan/properties.hpp"
#include "core/plan/replicas/spread.hpp"
#include "core/plan/rewrite/traverse.hpp"
#include "core/plan/time/time_rules.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

using Route = RepartitionNode::Route;

[[noreturn]] void refuse_split(const Span& span, std::string_view view, std::string_view cause) {
  throw DiagnosticError(span, fmt::format("replicas cannot share view \"{}\": {}", view, cause),
                        "run it in a pipeline of its own, as one process");
}

void refuse_unsplittable(const Program& program, const View& view, const NodePtr& root,
                         NodeSet& seen) {
  const auto is_new = [&](const Node& node) { return !seen.contains(&node); };
  for (const NodePtr& node : topological_order({root}, is_new)) {
    seen.insert(node.get());
    if (const auto* recursion = std::get_if<RecursionNode>(&node->op)) {
      refuse_split(recursion->name, view.name,
                   fmt::format("the recursion \"{}\" needs all its rows in one process",
                               recursion->name.text()));
    }
    const auto* scan = std::get_if<ScanNode>(&node->op);
    if (scan != nullptr && scan->table == program.error_table) {
      refuse_split(view.span, view.name, "each of them has only its own part of ERROR_VIEW");
    }
  }
}

bool has_partial_states(const AggregateNode& aggregate, const Node& input) {
  return std::ranges::none_of(aggregate.calls, [&](const AggregateCall& call) {
    return call.function.make_accumulator(input.properties.append_only)->owns_memory();
  });
}

/// The columns that all the view's outputs take for part of a key; nothing if none has a key.
std::optional<std::vector<size_t>> shared_output_key(
    const View& view, const Node& root, const std::vector<std::vector<size_t>>& indexes) {
  std::optional<std::vector<size_t>> shared;
  for (const std::vector<size_t>& index : indexes) {
    const auto key = index.empty() ? unique_key_within(root, view.schema.size()) : index;
    if (!key) continue;
    if (!shared) shared = key;
    std::erase_if(*shared, [&](size_t column) { return std::ranges::count(*key, column) == 0; });
  }
  return shared;
}

/// Whether its rows change with the clock or a global table, which each replica follows by itself.
bool follows_own_time(const Plan& plan, const NodePtr& root) {
  return std::ranges::any_of(topological_order({root}), [&](const NodePtr& node) {
    const auto* scan = std::get_if<ScanNode>(&node->op);
    return (scan != nullptr && plan.tables[scan->table].spread == TableSpread::Global) ||
           time_op<TimeNode::Clock>(*node) != nullptr ||
           time_op<TimeNode::BeforeClock>(*node) != nullptr;
  });
}

/// An `index` that is no proven key is unique only at one time. If replicas had each their own, a
/// value could be deleted from its old row after it was written with its new one.
bool needs_one_time(const Plan& plan, size_t view, const NodePtr& root) {
  const auto is_unproven = [&](const std::vector<size_t>& index) {
    return !index.empty() && !is_unique_on(*root, index);
  };
  return !plan.request.ordered && !root->properties.append_only &&
         std::ranges::any_of(plan.request.split->output_indexes[view], is_unproven) &&
         follows_own_time(plan, root);
}

/// A node of the distributed plan.
struct Placed {
  NodePtr node;
  Spread spread;

  bool is(Spread::Kind kind) const { return spread.kind == kind; }
  bool is_everywhere() const { return is(Spread::Kind::Everywhere); }
};

/// An input, and where its rows must go. Only the stages of `move` are left to fill.
struct Moving {
  Placed rows;
  RepartitionNode move{Route::Stay};
};

/// Places each node under some roots, after its inputs.
class Distribution {
 public:
  /// With `has_one_time`, only the first replica's clock and global tables count.
  Distribution(const Program& program, const Plan& plan, const Roots& roots, bool has_one_time)
      : program_(program), plan_(plan), has_one_time_(has_one_time) {
    for (const NodePtr& node : topological_order(roots)) {
      node_ = node;
      placed_.emplace(node.get(),
                      std::visit([this](const auto& op) { return this->place(op); }, node->op));
    }
  }

  NodePtr output(size_t view, const NodePtr& root) {
    const Placed& rows = placed_.at(root.get());
    if (rows.is_everywhere()) return on_one_replica(rows).node;
    if (plan_.request.ordered) {
      return program_.views[view].order_by.empty() ? rows.node : grouped(rows, {}).node;
    }
    if (has_one_time_ && clock_stages_.size() > 1) {
      const View& refused = program_.views[view];
      throw DiagnosticError(
          refused.span,
          fmt::format("replicas cannot share view \"{}\": it reads NOW() in several stages, and "
                      "the `index` of an output is no proven key",
                      refused.name),
          "give its tables primary keys and index by those, or GROUP BY the index's columns");
    }
    // Otherwise a key's row may move between replicas, whose writes would then race.
    if (root->properties.append_only || (rows.spread.stage == 0 && !has_one_time_)) {
      return rows.node;
    }
    const auto key =
        shared_output_key(program_.views[view], *root, plan_.request.split->output_indexes[view]);
    return key ? grouped(rows, *key).node : rows.node;
  }

 private:
  /// Of recursions, and of what other passes make or remove.
  static Placed place(const auto& /*op*/) { FRUN_UNREACHABLE(); }

  Placed place(const ScanNode& scan) const {
    const std::vector<size_t>& key = program_.tables[scan.table].primary_key;
    switch (plan_.tables[scan.table].spread) {
      case TableSpread::AsRead: return {node_, {.stage = 0}};
      case TableSpread::Global: return {node_, {Spread::Kind::Everywhere}};
      case TableSpread::Repartitioned:
        return {node_,
                key.empty() ? Spread{.stage = 1} : Spread::by(key, 1).with_columns(scan.columns)};
    }
    FRUN_UNREACHABLE();
  }

  Placed place(const ValuesNode& /*values*/) const { return {node_, {Spread::Kind::Everywhere}}; }
  Placed place(const FilterNode& /*filter*/) const { return over(input(0)); }
  Placed place(const UnnestNode& /*unnest*/) const { return over(input(0)); }
  Placed place(const WindowNode& window) {
    return over(grouped(input(0), window.window.partition));
  }

  Placed place(const ProjectNode& project) const {
    std::vector<size_t> origins;
    origins.reserve(project.exprs.size());
    for (const ExprPtr& expr : project.exprs) {
      origins.push_back(expr->kind == ExprKind::Column ? expr->column
                                                       : std::numeric_limits<size_t>::max());
    }
    return {over(input(0)).node, input(0).spread.with_columns(origins)};
  }

  Placed place(const AggregateNode& aggregate) {
    const Placed rows =
        grouped(input(0), aggregate.keys, has_partial_states(aggregate, *input(0).node));
    const Placed groups{over(rows).node, rows.spread.with_columns(aggregate.keys)};
    // The one group has its row on every replica, though only the first has had any input.
    return aggregate.keys.empty() && !rows.is_everywhere() ? only_on_first(groups) : groups;
  }

  Placed place(const TopNNode& top) {
    Placed rows = input(0);
    const bool has_own_top = top.window.partition.empty() && !rows.spread.groups({}) && top.limit &&
                             *top.limit <= std::numeric_limits<uint64_t>::max() - top.offset;
    if (has_own_top) {
      rows.node = make_top_n({top.window, *top.limit + top.offset, 0, top.ranking}, rows.node);
    }
    return over(grouped(rows, top.window.partition));
  }

  Placed place(const TimeNode& time) {
    if (time.as<TimeNode::Clock>()) return on_clock({node_, {Spread::Kind::Everywhere}});
    if (time.as<TimeNode::BeforeClock>()) {
      return on_clock(over(has_one_time_ ? grouped(input(0), {}) : input(0)));
    }
    if (time.as<TimeNode::Session>()) return over(grouped(input(0), time.keys));
    // Stage 0 knows only its own replica's waterlines.
    const bool must_wait = time.as<TimeNode::Final>() != nullptr && input(0).spread.stage == 0;
    return over(must_wait ? sent(input(0), {Route::Stay}, 1) : input(0));
  }

  Placed on_clock(Placed rows) {
    clock_stages_.insert(rows.spread.stage.value_or(0));
    return rows;
  }

  Placed place(const UnionNode& /*all*/) {
    std::vector<Moving> inputs;
    for (size_t i = 0; i < node_->inputs.size(); ++i) inputs.push_back({input(i)});
    if (!std::ranges::all_of(inputs, &Placed::is_everywhere, &Moving::rows)) {
      for (Moving& moving : inputs) moving.rows = on_one_replica(moving.rows);
    }
    const std::vector<Placed> arrived = in_one_stage(inputs);
    Spread spread = arrived[0].spread;
    for (const Placed& rows : arrived) spread = unite(spread, rows.spread);
    return {over_all(arrived), spread};
  }

  Placed place(const SetNode& set) {
    const std::vector<size_t> columns = first_columns(node_->schema.size());
    if (set.kind == SetKind::Distinct) return over(grouped(input(0), columns, true));
    std::vector<JoinKey> pairs;
    pairs.reserve(columns.size());
    for (const size_t column : columns) pairs.push_back({column, column});
    const std::vector<Placed> sides = brought_together(pairs);
    return {over_all(sides), sides[0].spread};
  }

  Placed place(const JoinNode& join) {
    std::vector<Placed> sides;
    const bool may_use_own_copy =
        !has_one_time_ || (input(0).is_everywhere() && input(1).is_everywhere());
    if (may_use_own_copy && (is_looked_up(join, 0) || is_looked_up(join, 1))) {
      sides = {input(0), input(1)};
    } else if (const std::optional<size_t> side = side_to_copy(join)) {
      std::vector<Moving> inputs{{input(0)}, {input(1)}};
      inputs[*side] = {on_one_replica(input(*side)), {Route::ToAll}};
      sides = in_one_stage(inputs);
    } else {
      sides = brought_together(join.keys);
    }
    return {over_all(sides), joined_spread(*node_, sides[0].spread, sides[1].spread)};
  }

  /// Whether each replica can join its own copy of that side. The copies change at different times,
  /// so a key of theirs must not decide alone which replica has a joined row.
  bool is_looked_up(const JoinNode& join, size_t side) const {
    return input(side).is_everywhere() && !preserves(join.kind, side) &&
           (matches_once(*node_, side) || !matches_once(*node_, 1 - side));
  }

  /// A side to send to all replicas, if the other is spread over them: any in a join without keys,
  /// or else one that each would have looked up.
  std::optional<size_t> side_to_copy(const JoinNode& join) const {
    for (const size_t side : {1, 0}) {
      const bool suits = join.keys.empty() ? !preserves(join.kind, side) : is_looked_up(join, side);
      if (suits && !input(1 - side).spread.groups({})) return side;
    }
    return std::nullopt;
  }

  /// The two inputs, with rows that agree in `pairs` on one replica. One stays put if it can.
  std::vector<Placed> brought_together(const std::vector<JoinKey>& pairs) {
    std::vector<Moving> inputs{{input(0)}, {input(1)}};
    if (lie_together(input(0).spread, input(1).spread, pairs)) return in_one_stage(inputs);
    std::vector<JoinKey> hashed = hashed_pairs(input(0).spread, pairs, 0);
    if (hashed.empty()) hashed = hashed_pairs(input(1).spread, pairs, 1);
    if (hashed.empty()) hashed = pairs;
    for (const size_t side : {0, 1}) {
      std::vector<size_t> keys;
      keys.reserve(hashed.size());
      for (const JoinKey& pair : hashed) keys.push_back(side == 0 ? pair.left : pair.right);
      inputs[side].rows = on_one_replica(input(side));
      if (!inputs[side].rows.spread.is_by(keys)) inputs[side].move = {Route::ByKey, keys};
    }
    return in_one_stage(inputs);
  }

  /// Makes the moves, and has the inputs that would come sooner wait for the last.
  std::vector<Placed> in_one_stage(const std::vector<Moving>& inputs) {
    size_t stage = 0;
    for (const auto& [rows, move] : inputs) {
      stage = std::max(stage, rows.spread.stage.value_or(0) + (move.route == Route::Stay ? 0 : 1));
    }
    std::vector<Placed> arrived;
    arrived.reserve(inputs.size());
    for (const auto& [rows, move] : inputs) {
      arrived.push_back(rows.spread.stage.value_or(stage) == stage ? rows
                                                                   : sent(rows, move, stage));
    }
    return arrived;
  }

  /// With those that agree in `keys` on one replica.
  Placed grouped(const Placed& rows, const std::vector<size_t>& keys, bool combines = false) {
    if (rows.spread.groups(keys)) return rows;
    return sent(rows, {.keys = keys, .combines = combines}, rows.spread.stage.value_or(0) + 1);
  }

  Placed sent(const Placed& rows, RepartitionNode move, size_t stage) {
    move.from_stage = rows.spread.stage.value_or(0);
    move.to_stage = stage;
    Spread spread = rows.spread;
    if (move.route == Route::ByKey) spread = Spread::by(move.keys, stage);
    if (move.route == Route::ToAll) spread = {Spread::Kind::Everywhere};
    if (move.route == Route::FirstOnly) spread = {Spread::Kind::First};
    spread.stage = stage;
    if (move.combines) return {make_repartition(std::move(move), rows.node), spread};
    NodePtr& shared = moves_[{rows.node, move.route, move.keys, stage}];
    if (!shared) shared = make_repartition(std::move(move), rows.node);
    return {shared, spread};
  }

  Placed only_on_first(const Placed& rows) {
    return sent(rows, {Route::FirstOnly}, rows.spread.stage.value_or(0));
  }
  Placed on_one_replica(const Placed& rows) {
    return rows.is_everywhere() ? only_on_first(rows) : rows;
  }

  const Placed& input(size_t index) const { return placed_.at(node_->inputs[index].get()); }

  /// The node over other rows, whose columns it puts out first.
  Placed over(const Placed& rows) const { return {with_inputs(node_, {rows.node}), rows.spread}; }
  NodePtr over_all(const std::vector<Placed>& inputs) const {
    std::vector<NodePtr> nodes;
    nodes.reserve(inputs.size());
    for (const Placed& rows : inputs) nodes.push_back(rows.node);
    return with_inputs(node_, std::move(nodes));
  }

  const Program& program_;
  const Plan& plan_;
  bool has_one_time_;
  /// A replica's stages take a wave in different steps, and so at different times.
  std::set<size_t> clock_stages_;
  NodePtr node_;
  std::unordered_map<const Node*, Placed> placed_;
  std::map<std::tuple<NodePtr, Route, std::vector<size_t>, size_t>, NodePtr> moves_;
};

}  // namespace

Roots distribute(const Program& program, const Plan& plan, const Roots& roots) {
  std::vector<size_t> views;
  NodeSet seen;
  for (size_t view = 0; view < program.views.size(); ++view) {
    if (!plan.request.wanted_views[view]) continue;
    refuse_unsplittable(program, program.views[view], roots[views.size()], seen);
    views.push_back(view);
  }
  Distribution shared(program, plan, roots, false);
  Roots distributed;
  for (const size_t view : views) {
    const NodePtr& root = roots[distributed.size()];
    distributed.push_back(needs_one_time(plan, view, root)
                              ? Distribution(program, plan, {root}, true).output(view, root)
                              : shared.output(view, root));
  }
  return distributed;
}

void refuse_lateness_by_steps(const Program& program, const Plan& plan) {
  for (const NodePtr& node : plan.nodes) {
    const auto* drop = time_op<TimeNode::DropLate>(*node);
    if (drop == nullptr || plan.time.lane_tables.contains(node.get())) continue;
    refuse_split(std::ranges::find(program.views, drop->view, &View::name)->span, drop->view,
                 "which rows miss its LATENESS would depend on how they are split");
  }
}

size_t stage_count(const Plan& plan) {
  size_t last =
      std::ranges::count(plan.tables, TableSpread::Repartitioned, &TablePlan::spread) == 0 ? 0 : 1;
  for (const NodePtr& node : plan.nodes) {
    if (const auto* move = std::get_if<RepartitionNode>(&node->op))
      last = std::max(last, move->to_stage);
  }
  return last + 1;
}

}  // namespace frun
