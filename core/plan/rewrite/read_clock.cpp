#include <algorithm>

#include "core/data/ticks.hpp"
#include "core/functions/clock.hpp"
#include "core/plan/build.hpp"
#include "core/plan/rewrite/conjuncts.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

bool any_reads_clock(const std::vector<ExprPtr>& exprs) {
  return std::ranges::any_of(exprs, [](const ExprPtr& expr) { return reads_clock(*expr); });
}

/// `exprs` reading the clock from `column`.
std::vector<ExprPtr> with_clock_at(std::vector<ExprPtr> exprs, size_t column) {
  const ExprPtr clock = make_column(column, {TypeId::Timestamp}, false);
  for (ExprPtr& expr : exprs) {
    expr =
        replace_parts(expr, [&](const ExprPtr& part) { return is_now(*part) ? clock : nullptr; });
  }
  return exprs;
}

/// The columns of `rows`, and then the clock.
NodePtr beside_clock(NodePtr rows) {
  return make_join(JoinKind::Inner, std::move(rows), make_clock(), {});
}

/// Adds to some rows the columns that let expressions over them do without NOW().
class ClockColumns {
 public:
  explicit ClockColumns(NodePtr rows) : rows_(std::move(rows)) {}

  const NodePtr& rows() const { return rows_; }

  std::vector<ExprPtr> rewrite(std::vector<ExprPtr> exprs) {
    if (!rows_->properties.in_loop) {
      for (ExprPtr& expr : exprs) expr = without_comparisons(expr);
    }
    if (!any_reads_clock(exprs)) return exprs;
    rows_ = beside_clock(rows_);
    return with_clock_at(std::move(exprs), rows_->schema.size() - 1);
  }

 private:
  ExprPtr without_comparisons(const ExprPtr& expr) {
    return replace_parts(expr, [&](const ExprPtr& candidate) -> ExprPtr {
      const Expr& part = *candidate;
      if (!is_comparison(part)) return nullptr;
      const size_t clock_side = reads_clock(*part.args[0]) ? 0 : 1;
      const ExprPtr& time = part.args[1 - clock_side];
      const ExprPtr& bound = part.args[clock_side];
      const std::optional<DataType> type = common_type(time->type, bound->type);
      // Computed beforehand, `time` would also fail on rows that the rest of `expr` excludes.
      const bool guarded = time->can_fail && candidate != expr;
      if (!reads_clock(*bound) || reads_clock(*time) || !columns_read(*bound).empty() ||
          bound->nullable || guarded || !type || !has_ticks(*type)) {
        return nullptr;
      }
      return compare(make_cast(time, *type), part.name, clock_side == 0,
                     with_clock_at({make_cast(bound, *type)}, 0)[0]);
    });
  }

  /// `time comparison bound`, or if `mirrored`, `bound comparison time`.
  ExprPtr compare(const ExprPtr& time, std::string_view comparison, bool mirrored,
                  const ExprPtr& bound) {
    size_t column = time->column;
    if (time->kind != ExprKind::Column) {
      column = rows_->schema.size();
      rows_ = append_columns(rows_, {time});
    }
    const auto before = [&](bool inclusive) {
      rows_ = make_time({TimeNode::BeforeClock{bound, inclusive}, column}, rows_);
      return column_of(rows_->schema, rows_->schema.size() - 1);
    };
    if (comparison == "=" || comparison == "<>") {
      return make_call(comparison == "=" ? "<>" : "=", {before(false), before(true)});
    }
    const bool or_equal = comparison.size() == 2;
    const bool less = (comparison[0] == '<') != mirrored;
    return less ? before(or_equal) : make_not(before(!or_equal));
  }

  NodePtr rows_;
};

/// Each conjunct sees only the rows that those before it leave. So the fewest rows are stored, and
/// one that can fail comes after all that may guard it.
NodePtr filter_by_clock(NodePtr rows, const std::vector<ExprPtr>& conjuncts) {
  const std::vector<size_t> columns = first_columns(rows->schema.size());
  std::vector<ExprPtr> safe;
  std::vector<ExprPtr> timed;
  std::vector<ExprPtr> fallible;
  for (const ExprPtr& conjunct : conjuncts) {
    (reads_clock(*conjunct) ? timed : conjunct->can_fail ? fallible : safe).push_back(conjunct);
  }
  if (!safe.empty()) rows = make_filter(rows, std::move(safe));
  for (const ExprPtr& conjunct : timed) {
    ClockColumns extended(rows);
    std::vector<ExprPtr> condition = extended.rewrite({conjunct});
    rows = select_columns(make_filter(extended.rows(), std::move(condition)), columns);
  }
  return fallible.empty() ? rows : make_filter(rows, std::move(fallible));
}

NodePtr join_by_clock(JoinNode join, const NodePtr& left, const NodePtr& right) {
  if (join.kind != JoinKind::Inner) {
    const size_t width = left->schema.size() + right->schema.size();
    join.conjuncts = with_clock_at(std::move(join.conjuncts), width);
    return make_join(std::move(join), left, beside_clock(right));
  }
  const auto later = std::ranges::stable_partition(join.conjuncts, [](const ExprPtr& conjunct) {
    return !reads_clock(*conjunct) && (!conjunct->can_fail || as_equality(*conjunct));
  });
  NodePtr pairs = make_join(join.kind, left, right, {join.conjuncts.begin(), later.begin()});
  return select_columns(filter_by_clock(std::move(pairs), {later.begin(), later.end()}),
                        join.columns);
}

}  // namespace

Roots read_clock(const Roots& roots) {
  return rewrite_up(roots, [](const NodePtr& node, const NodeSet&) {
    if (const auto* filter = std::get_if<FilterNode>(&node->op);
        filter && any_reads_clock(filter->conjuncts)) {
      return filter_by_clock(node->inputs[0], filter->conjuncts);
    }
    if (const auto* join = std::get_if<JoinNode>(&node->op);
        join && any_reads_clock(join->conjuncts)) {
      return join_by_clock(*join, node->inputs[0], node->inputs[1]);
    }
    const auto* project = std::get_if<ProjectNode>(&node->op);
    if (!project || !any_reads_clock(project->exprs)) return node;
    ClockColumns extended(node->inputs[0]);
    std::vector<ExprPtr> exprs = extended.rewrite(project->exprs);
    return make_project(extended.rows(), std::move(exprs), column_names(*node));
  });
}

}  // namespace frun
