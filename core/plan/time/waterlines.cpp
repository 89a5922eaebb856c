#include "core/plan/time/waterlines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/data/ticks.hpp"
#include "core/plan/build.hpp"
#include "core/plan/graph.hpp"
#include "core/plan/plan.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/time/backward_reach.hpp"
#include "core/plan/time/monotone.hpp"
#include "core/plan/time/windows.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

using TermKind = WaterlineTerm::Kind;
/// The number of a term, or none.
using Line = std::optional<size_t>;
/// One for each column.
using Lines = std::vector<Line>;

/// Visits nodes after their inputs, and gives the waterlines of their columns.
class WaterlineInference {
 public:
  WaterlineInference(const Program& program, const std::vector<TablePlan>& tables, TimePlan& time)
      : program_(program), time_(time) {
    for (const Table& table : program.tables) {
      std::vector<size_t>& sources = time.table_sources.emplace_back();
      for (const Lateness& lateness : table.lateness) {
        sources.push_back(add({TermKind::Source, table.schema[lateness.column].type}));
      }
    }
    time.table_waterlines = time.table_sources;
    std::map<std::string_view, size_t> repartitioned;
    for (size_t i = 0; i < tables.size(); ++i) {
      if (tables[i].spread == TableSpread::Repartitioned) repartitioned[program.tables[i].name] = i;
    }
    for (const auto& [name, table] : repartitioned) {
      for (size_t& line : time.table_waterlines[table]) line = carried(line, 1);
    }
  }

  void visit(const Node& node) {
    node_ = &node;
    // Within a loop, rows of any age are read again in each iteration.
    Lines lines = node.properties.in_loop
                      ? Lines()
                      : std::visit([this](const auto& op) { return this->infer(op); }, node.op);
    lines.resize(node.schema.size());
    lines_.emplace(&node, std::move(lines));
  }

 private:
  /// Of recursions, which have none.
  static Lines infer(const auto& /*op*/) { return {}; }

  Lines infer(const ScanNode& scan) const {
    const std::vector<Lateness>& lateness = program_.tables[scan.table].lateness;
    Lines lines;
    for (const size_t column : scan.columns) {
      const auto found = std::ranges::find(lateness, column, &Lateness::column);
      lines.push_back(found == lateness.end()
                          ? Line()
                          : time_.table_waterlines[scan.table][found - lateness.begin()]);
    }
    return lines;
  }

  Lines infer(const ValuesNode& /*values*/) {
    unchanging_.insert(node_);
    return Lines(node_->schema.size(), ended());
  }

  Lines infer(const FilterNode& /*filter*/) { return passed_on(); }
  Lines infer(const UnnestNode& /*unnest*/) { return passed_on(); }
  Lines infer(const JoinIndexNode& /*index*/) { return input(0); }

  Lines infer(const RepartitionNode& repartition) {
    Lines lines = input(0);
    if (repartition.from_stage == repartition.to_stage) return lines;
    for (Line& line : lines) {
      if (line) line = carried(*line, repartition.to_stage);
    }
    return lines;
  }

  /// The same term over sources that are carried to `stage`.
  size_t carried(size_t line, size_t stage) {
    if (line == ended_) return line;
    const auto copy = std::ranges::find(time_.carried, line, &CarriedWaterline::term);
    if (copy != time_.carried.end()) line = time_.carried_sources[copy->source];
    if (const auto known = carried_.find({line, stage}); known != carried_.end()) {
      return known->second;
    }
    WaterlineTerm term = time_.terms[line];
    for (size_t& input : term.inputs) input = carried(input, stage);
    if (term.inputs.empty()) {
      term.kind = TermKind::Source;
      std::vector<size_t>& sources = time_.carried_sources;
      if (std::ranges::count(sources, line) == 0) sources.push_back(line);
      time_.carried.push_back({position_of(line, sources), stage, time_.terms.size()});
    }
    return carried_[{line, stage}] = add(std::move(term));
  }

  Lines infer(const ProjectNode& project) {
    const Lines input = passed_on();
    Lines lines;
    for (const ExprPtr& expr : project.exprs) lines.push_back(line_of(expr, input));
    return lines;
  }

  Lines infer(const UnionNode& /*all*/) {
    Lines lines = input(0);
    for (size_t i = 1; i < node_->inputs.size(); ++i) {
      for (size_t column = 0; column < lines.size(); ++column) {
        lines[column] = least(lines[column], input(i)[column]);
      }
    }
    return lines;
  }

  Lines infer(const SetNode& /*set*/) {
    const Lines lines = infer(UnionNode{});
    return of_groups(first_columns(lines.size()), lines);
  }

  Lines infer(const AggregateNode& aggregate) {
    return pick(of_groups(aggregate.keys, input(0)), aggregate.keys);
  }

  Lines infer(const TopNNode& top) { return of_groups(top.window.partition, input(0)); }

  Lines infer(const WindowNode& window) {
    Lines lines = of_groups(window.window.partition, input(0));
    if (!looks_only_back(window)) return lines;
    const SortKey& order = window.window.order[0];
    const std::optional<BackwardReach> reach = backward_reach(window);
    // A row with a NULL time may still come. It is harmless only if no other row sees it.
    const bool by_range = reach && reach->rows == 0 && reach->carried.empty();
    if (node_->schema[order.column].nullable && !by_range) return lines;
    const Line line = lines[order.column] = input(0)[order.column];
    if (reach) forget(0, order.column, line);
    return lines;
  }

  /// A stored row is needed only while a later row of the other side can match it. What it then
  /// joins is put out, so it also bounds the output.
  Lines infer(const JoinNode& join) {
    const size_t left_width = node_->inputs[0]->schema.size();
    Lines fresh = input(0);
    fresh.insert(fresh.end(), input(1).begin(), input(1).end());
    Lines matchable(fresh.size());
    for (const JoinKey& key : join.keys) {
      matchable[key.left] = fresh[left_width + key.right];
      matchable[left_width + key.right] = fresh[key.left];
    }
    for (const ExprPtr& conjunct : join.conjuncts) {
      if (!is_comparison(*conjunct) || conjunct->name == "<>") continue;
      const ExprPtr& a = conjunct->args[0];
      const ExprPtr& b = conjunct->args[1];
      if (conjunct->name[0] != '<') bound_below(a, b, fresh, matchable);
      if (conjunct->name[0] != '>') bound_below(b, a, fresh, matchable);
    }
    for (size_t column = 0; column < fresh.size(); ++column) {
      const size_t side = column < left_width ? 0 : 1;
      if (unchanging_.contains(node_->inputs[1 - side].get())) matchable[column] = ended();
      forget(side, column - side * left_width, matchable[column]);
      fresh[column] = least(fresh[column], matchable[column]);
    }
    return pick(fresh, join.columns);
  }

  /// Given that a join needs `above >= below`, notes how low a column of `above` can be and match.
  void bound_below(const ExprPtr& above, const ExprPtr& below, const Lines& fresh,
                   Lines& matchable) {
    const size_t left_width = node_->inputs[0]->schema.size();
    const std::optional<ShiftedColumn> shifted = as_shifted_column(above);
    const std::optional<Growth> growth = growth_of(below);
    if (!shifted || !growth || (shifted->column < left_width) == (growth->column < left_width) ||
        common_type(above->type, below->type) != above->type) {
      return;
    }
    const Line bound = mapped(make_cast(growth->floor, above->type), fresh[growth->column]);
    matchable[shifted->column] =
        greatest(matchable[shifted->column], mapped(shifted->unshift, bound));
  }

  Lines infer(const TimeNode& time) {
    return std::visit([&](const auto& op) { return infer(op, time); }, time.op);
  }

  Lines infer(const TimeNode::Hop& hop, const TimeNode& time) {
    Lines lines = passed_on();
    const Line start = mapped(first_window(hop, column_at(time.column)), lines[time.column]);
    lines.push_back(start);
    lines.push_back(mapped(later_by(column_at(time.column), hop.size), start));
    return lines;
  }

  /// A later row changes only sessions that end after it.
  Lines infer(const TimeNode::Session& session, const TimeNode& time) {
    Lines lines(input(0).size());
    Line line = input(0)[time.column];
    // A slice changes only through a later row, and all of it is in that row's session.
    if (session.of_slices && line) line = before_tumbling(*line);
    forget(0, time.column, line);
    lines.insert(lines.end(), {Line(), line});
    return lines;
  }

  Line before_tumbling(size_t line) {
    const WaterlineTerm term = time_.terms[line];
    // Where each slice is one row, the optimizer has left its time its own waterline.
    if (term.kind != TermKind::Map || term.map->name != "tumble") return line;
    return mapped(term.map->args[0], term.inputs[0]);
  }

  Lines infer(const TimeNode::DropLate& /*drop*/, const TimeNode& time) {
    Lines lines = input(0);
    const size_t source = add({TermKind::Source, node_->schema[time.column].type});
    forget(0, time.column, source);
    lines[time.column] = greatest(lines[time.column], source);
    return lines;
  }

  Lines infer(const TimeNode::Final& final, const TimeNode& time) {
    const Line line = input(0)[time.column];
    if (!line || !has_ticks(node_->schema[time.column].type)) {
      throw DiagnosticError(
          final.span,
          fmt::format("view \"{}\" cannot tell when a row is final, because this column has no "
                      "waterline",
                      final.view),
          "name a column that grows with one that has LATENESS, such as a window's start or end");
    }
    forget(0, time.column, line);
    return {};
  }

  /// The clock changes the answer only for rows that its bound has not yet left behind.
  Lines infer(const TimeNode::BeforeClock& before, const TimeNode& time) {
    const Line line = line_of(before.bound, {clock()});
    Lines lines(input(0).size());
    forget(0, time.column, line);
    lines[time.column] = least(input(0)[time.column], line);
    return lines;
  }

  Lines infer(const TimeNode::Clock& /*clock*/, const TimeNode& /*time*/) { return {clock()}; }

  /// For a node that treats groups of rows apart: only `keys` keep their waterlines, and a group
  /// that is behind one never changes again.
  Lines of_groups(const std::vector<size_t>& keys, const Lines& input) {
    Lines lines(input.size());
    for (const size_t key : keys) {
      lines[key] = input[key];
      forget(0, key, input[key]);
    }
    return lines;
  }

  const Lines& input(size_t index) const { return lines_.at(node_->inputs[index].get()); }

  /// Those of the input of a stateless node.
  const Lines& passed_on() {
    if (unchanging_.contains(node_->inputs[0].get())) unchanging_.insert(node_);
    return input(0);
  }

  ExprPtr column_at(size_t column) const {
    return make_column(0, node_->schema[column].type, false);
  }

  /// The first horizon of an input is the one that is used.
  void forget(size_t input, size_t column, Line waterline) {
    if (!waterline || waterline == ended_ || time_.horizon(*node_, input)) return;
    time_.horizons[node_][input] = {column, *waterline};
  }

  Line line_of(const ExprPtr& expr, const Lines& columns) {
    if (expr->kind == ExprKind::Constant && is_null(expr->value)) return ended();
    if (const std::optional<Growth> growth = growth_of(expr)) {
      return mapped(growth->floor, columns[growth->column]);
    }
    Line line;
    if (expr->kind == ExprKind::Call && expr->name == "greatest") {
      for (const ExprPtr& arg : expr->args) line = greatest(line, line_of(arg, columns));
    }
    return line;
  }

  Line mapped(const ExprPtr& map, Line line) {
    if (!line || line == ended_ || map->kind == ExprKind::Column) return line;
    return add({TermKind::Map, map->type, {*line}, map});
  }

  Line least(Line a, Line b) {
    if (!a || !b) return {};
    if (a == b || b == ended_) return a;
    return a == ended_ ? b : add({TermKind::Least, time_.terms[*a].type, {*a, *b}});
  }

  Line greatest(Line a, Line b) {
    if (!a || !b || a == b) return a ? a : b;
    if (a == ended_ || b == ended_) return ended_;
    return add({TermKind::Greatest, time_.terms[*a].type, {*a, *b}});
  }

  size_t ended() { return *(ended_ = ended_ ? ended_ : add({TermKind::Ended})); }

  size_t clock() {
    if (!time_.clock) time_.clock = add({TermKind::Clock, {TypeId::Timestamp}});
    return *time_.clock;
  }

  size_t add(WaterlineTerm term) {
    time_.terms.push_back(std::move(term));
    return time_.terms.size() - 1;
  }

  const Program& program_;
  TimePlan& time_;
  const Node* node_ = nullptr;
  std::unordered_map<const Node*, Lines> lines_;
  /// The nodes that change only in the first step.
  NodeSet unchanging_;
  Line ended_;
  /// By term and stage.
  std::map<std::pair<size_t, size_t>, size_t> carried_;
};

}  // namespace

TimePlan infer_waterlines(const Program& program, const std::vector<TablePlan>& tables,
                          const std::vector<NodePtr>& nodes) {
  TimePlan time;
  WaterlineInference inference(program, tables, time);
  for (const NodePtr& node : nodes) inference.visit(*node);
  return time;
}

}  // namespace frun
