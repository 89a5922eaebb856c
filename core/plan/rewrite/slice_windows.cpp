#include <algorithm>
#include <numeric>

#include "core/functions/aggregates/average.hpp"
#include "core/plan/build.hpp"
#include "core/plan/input_columns.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"
#include "core/plan/time/time_rules.hpp"
#include "core/plan/time/windows.hpp"

// SELECT k, window_end, COUNT(*), AVG(x) FROM HOP(t, ts, slide, size) GROUP BY k, window_end
//
// becomes, with slices that no window's edge cuts,
//
// SELECT k, window_end, SUM(n), SUM(total) / SUM(counted)
// FROM HOP((SELECT k, slice(ts), COUNT(*) n, SUM(x) total, COUNT(x) counted FROM t GROUP BY 1, 2),
//          slice, slide, size)
// GROUP BY k, window_end
//
// For SESSION, a slice is as long as the gap, so no session's edge cuts it either. It then stands
// as two rows: its totals at its first time, and NULLs at its last.

namespace frun {
namespace {

/// An aggregate over a Hop or a Session, on its way to two levels. Until `build`, the columns of
/// the first level are numbered apart: its keys, of which the slice is the first, and its calls.
class SlicedAggregate {
 public:
  /// `exprs` are the aggregate's input columns, over those of `windows`.
  SlicedAggregate(const Node& windows, std::vector<ExprPtr> exprs)
      : time_(std::get<TimeNode>(windows.op)), rows_(windows.inputs[0]), exprs_(std::move(exprs)) {
    const auto* hop = time_.as<TimeNode::Hop>();
    key_for(hop != nullptr ? tumble(row_time(), std::gcd(hop->slide, hop->size), hop->offset)
                           : tumble(row_time(), time_.as<TimeNode::Session>()->gap, 0));
  }

  /// Null if the aggregate cannot be computed in two levels.
  NodePtr build(const Node& node) {
    const auto& aggregate = std::get<AggregateNode>(node.op);
    for (const size_t key : aggregate.keys) {
      const std::vector<size_t> read = columns_read(*exprs_[key]);
      if (reads_window(key) && read.front() < rows_->schema.size()) return nullptr;
      if (!reads_window(key)) key_for(exprs_[key]);
    }
    for (AggregateCall call : aggregate.calls) {
      bool sliceable = true;
      for_each_input_column(call, [&](size_t& column) { sliceable &= !reads_window(column); });
      if (!sliceable || !split(call)) return nullptr;
    }

    // A row that fails and is skipped must still link its neighbours.
    if (time_.as<TimeNode::Session>() != nullptr &&
        std::ranges::any_of(inputs_.exprs(), [](const ExprPtr& expr) { return expr->can_fail; })) {
      return nullptr;
    }

    const NodePtr windows = time_.as<TimeNode::Hop>() != nullptr
                                ? make_time({time_.op, 0}, make_slices())
                                : make_sessions();
    const size_t slice_width = windows->inputs[0]->schema.size();
    std::vector<ExprPtr> keys;
    for (const size_t key : aggregate.keys) {
      const auto moved = [&](size_t c) { return c - rows_->schema.size() + slice_width; };
      keys.push_back(reads_window(key) ? renumber_columns(exprs_[key], windows->schema, moved)
                                       : column_of(windows->schema, key_for(exprs_[key])));
    }
    for (const size_t total : totals_) merges_[total].args[0] += keys_.size();
    std::vector<size_t> key_columns(keys.size());
    std::iota(key_columns.begin(), key_columns.end(), windows->schema.size());
    return finish(node, make_aggregate(append_columns(windows, keys), key_columns, merges_));
  }

 private:
  ExprPtr row_time() const { return column_of(rows_->schema, time_.column); }

  NodePtr make_slices() const {
    const NodePtr timed = make_filter(rows_, {make_is_not_null(row_time())});
    return make_aggregate(make_project(timed, inputs_.exprs()), keys_, partials_);
  }

  NodePtr make_sessions() {
    TimeNode session{TimeNode::Session{time_.as<TimeNode::Session>()->gap, true}};
    for (const size_t key : time_.keys) {
      session.keys.push_back(key_for(column_of(rows_->schema, key)));
    }
    session.column = keys_.size() + partials_.size();
    for (const std::string_view edge : {"min", "max"}) add_partial({}, edge, row_time());
    const NodePtr slices = make_slices();
    const ExprPtr first = column_of(slices->schema, session.column);
    const ExprPtr last = column_of(slices->schema, session.column + 1);
    // GREATEST changes no value. It gives the time the slice's waterline.
    const auto standing_at = [&](const ExprPtr& time) {
      std::vector<ExprPtr> row = columns_of(slices->schema, first_columns(session.column));
      row.push_back(make_call("greatest", {row[0], time}));
      return row;
    };
    std::vector<ExprPtr> at_last = standing_at(last);
    for (size_t total = keys_.size(); total < session.column; ++total) {
      at_last[total] = make_constant(at_last[total]->type, {});
    }
    std::vector<std::string> names = column_names(*slices);
    names.pop_back();
    names.back() = rows_->schema[time_.column].name;
    const NodePtr lasting = make_filter(slices, {make_call("<", {first, last})});
    return make_time(session, make_union({make_project(slices, standing_at(first), names),
                                          make_project(lasting, at_last, names)}));
  }

  bool reads_window(size_t column) const {
    const std::vector<size_t> read = columns_read(*exprs_[column]);
    return !read.empty() && read.back() >= rows_->schema.size();
  }

  /// Its place among the first level's keys.
  size_t key_for(const ExprPtr& expr) {
    const size_t input = inputs_.add(expr);
    if (std::ranges::find(keys_, input) == keys_.end()) keys_.push_back(input);
    return position_of(input, keys_);
  }

  bool split(AggregateCall call) {
    const std::string name = call.function.name;
    const bool is_extreme = !call.distinct && (name == "min" || name == "max");
    if (is_extreme) {
      add_total(call, name, exprs_[call.args[0]], name);
    } else if (call.distinct || call.function.ignores_duplicates) {
      for_each_input_column(call, [&](size_t& column) { column = key_for(exprs_[column]); });
      merges_.push_back(std::move(call));
    } else if (name == "count" && call.args.size() <= 1) {
      add_total(call, name, call.args.empty() ? nullptr : exprs_[call.args[0]], "sum");
    } else if (const ExprPtr wide = widened_addend(call);
               wide && (name == "sum" || name == "avg")) {
      add_total(call, "sum", wide, "sum");
      if (name == "avg") add_total(call, "count", wide, "sum");
    } else {
      return false;
    }
    return true;
  }

  /// The argument in a type in which a slice's sum overflows only if a window's is out of reach.
  /// Null where there is none, and for floats, whose sums would be rounded twice.
  ExprPtr widened_addend(const AggregateCall& call) const {
    if (call.args.size() != 1) return nullptr;
    const ExprPtr& arg = exprs_[call.args[0]];
    if (!arg->type.is_numeric() || arg->type.physical() != Physical::Int64) return nullptr;
    return make_cast(arg, decimal_type(kMaxDecimalPrecision, arg->type.scale));
  }

  /// Computes `function` of `arg`, which may be null, in each slice, under the filter of `call`.
  void add_partial(const AggregateCall& call, std::string_view function, const ExprPtr& arg) {
    const std::span<const DataType> types(arg ? &arg->type : nullptr, arg ? 1 : 0);
    AggregateCall partial{.function = resolve_aggregate(function, types, call.span),
                          .span = call.span};
    if (arg) partial.args = {inputs_.add(arg)};
    if (call.filter) partial.filter = inputs_.add(exprs_[*call.filter]);
    partials_.push_back(std::move(partial));
  }

  /// Computes `partial` in each slice, and `merge` of those.
  void add_total(const AggregateCall& call, std::string_view partial, const ExprPtr& arg,
                 std::string_view merge) {
    add_partial(call, partial, arg);
    const DataType& type = partials_.back().function.type;
    totals_.push_back(merges_.size());
    merges_.push_back({.function = resolve_aggregate(merge, {&type, 1}, call.span),
                       .args = {partials_.size() - 1},
                       .span = call.span});
  }

  /// The columns of the original `node`, from those of the second level.
  static NodePtr finish(const Node& node, const NodePtr& merged) {
    const auto& aggregate = std::get<AggregateNode>(node.op);
    std::vector<ExprPtr> exprs = columns_of(merged->schema, first_columns(aggregate.keys.size()));
    size_t next = exprs.size();
    for (const AggregateCall& call : aggregate.calls) {
      ExprPtr result = column_of(merged->schema, next++);
      if (!call.distinct && call.function.name == "avg") {
        result = make_average(result, column_of(merged->schema, next++));
      } else if (!call.distinct && call.function.name == "count") {
        result = make_call("coalesce", {result, make_constant(result->type, int64_t{0})});
      }
      exprs.push_back(make_cast(result, call.function.type, call.span));
    }
    return make_project(merged, std::move(exprs), column_names(node));
  }

  const TimeNode& time_;
  NodePtr rows_;
  std::vector<ExprPtr> exprs_;
  /// What the first level reads.
  ExprList inputs_;
  std::vector<size_t> keys_;
  std::vector<AggregateCall> partials_;
  std::vector<AggregateCall> merges_;
  /// Which of `merges_` read one of `partials_`, rather than keys.
  std::vector<size_t> totals_;
};

}  // namespace

Roots slice_windows(const Roots& roots) {
  return rewrite_up(roots, [](const NodePtr& node, const NodeSet&) {
    const auto* aggregate = std::get_if<AggregateNode>(&node->op);
    if (!aggregate) return node;
    const Node& input = *node->inputs[0];
    const auto* project = std::get_if<ProjectNode>(&input.op);
    const Node& source = project ? *input.inputs[0] : input;
    const auto* hop = time_op<TimeNode::Hop>(source);
    const auto* session = time_op<TimeNode::Session>(source);
    if (!(hop && hop->size > hop->slide) && !(session && !session->of_slices)) return node;
    const NodePtr sliced =
        SlicedAggregate(source, project ? project->exprs : columns_of(source.schema)).build(*node);
    return sliced ? sliced : node;
  });
}

}  // namespace frun
