#include "core/plan/rewrite/rank_bounds.hpp"

#include <algorithm>
#include <limits>

#include "core/plan/build.hpp"
#include "core/plan/rewrite/expressions.hpp"

namespace frun {
namespace {

constexpr int64_t kAnyRank = std::numeric_limits<int64_t>::max();

/// The ranks r with `after` < r <= `last`.
struct RankRange {
  int64_t after = 0;
  int64_t last = kAnyRank;
};

bool is_ranking(const WindowCall& call) {
  return call.kind == WindowKind::RowNumber || call.kind == WindowKind::Rank ||
         call.kind == WindowKind::DenseRank;
}

/// Whether `expr` is the column `rank`, perhaps as another type of integer.
bool is_rank(const Expr& expr, size_t rank) {
  if (is_call(expr, "cast")) return expr.type.is_integer() && is_rank(*expr.args[0], rank);
  return expr.kind == ExprKind::Column && expr.column == rank;
}

/// The last rank that `conjunct` allows, if it is `rank IN (number, ...)`.
int64_t last_listed_rank(const Expr& conjunct, size_t rank) {
  if (!is_call(conjunct, "in") || !is_rank(*conjunct.args[0], rank)) return kAnyRank;
  int64_t last = 0;
  for (const ExprPtr& item : std::span(conjunct.args).subspan(1)) {
    const auto* number = std::get_if<int64_t>(&item->value);
    last = std::max(last, number && item->type.is_integer() ? *number : kAnyRank);
  }
  return last;
}

/// The ranks that `conjunct` allows, if it compares the column `rank` with a number.
std::optional<RankRange> allowed_ranks(const Expr& conjunct, size_t rank) {
  if (!is_comparison(conjunct) || conjunct.name == "<>") return std::nullopt;
  const size_t side = conjunct.args[0]->kind == ExprKind::Constant ? 1 : 0;
  const auto* number = std::get_if<int64_t>(&conjunct.args[1 - side]->value);
  if (!number || !is_rank(*conjunct.args[side], rank)) return std::nullopt;
  const int64_t bound = std::max<int64_t>(*number, 0);
  const int64_t below = std::max<int64_t>(bound - 1, 0);
  if (conjunct.name == "=") return RankRange{below, bound};
  const bool inclusive = conjunct.name.ends_with('=');
  if (conjunct.name.starts_with(side == 0 ? '<' : '>')) {
    return RankRange{.last = inclusive ? bound : below};
  }
  return RankRange{.after = inclusive ? below : bound};
}

RankRange allowed_ranks(const std::vector<ExprPtr>& conjuncts, size_t rank) {
  RankRange range;
  for (const ExprPtr& conjunct : conjuncts) {
    const RankRange allowed = allowed_ranks(*conjunct, rank).value_or(RankRange{});
    range = {std::max(range.after, allowed.after),
             std::min({range.last, allowed.last, last_listed_rank(*conjunct, rank)})};
  }
  return range;
}

}  // namespace

NodePtr absorb_rank_bounds(const NodePtr& node, std::vector<ExprPtr>& conjuncts) {
  const auto& [window, calls] = std::get<WindowNode>(node->op);
  if (!std::ranges::all_of(calls, is_ranking)) return node;
  const NodePtr& input = node->inputs[0];
  const size_t width = input->schema.size();
  for (size_t i = 0; i < calls.size(); ++i) {
    const auto [after, last] = allowed_ranks(conjuncts, width + i);
    if (last == kAnyRank) continue;
    if (last <= after) return make_values(node->schema, {});
    TopNNode top{.window = window, .limit = last, .ranking = calls[i].kind};
    if (std::ranges::count(calls, top.ranking, &WindowCall::kind) != std::ssize(calls)) {
      // No rank depends on the rows after its own.
      return make_window({window, calls}, make_top_n(std::move(top), input));
    }
    top.limit = last - after;
    top.offset = after;
    top.with_rank = true;
    std::erase_if(conjuncts, [&](const ExprPtr& conjunct) {
      return allowed_ranks(*conjunct, width + i).has_value();
    });
    std::vector<size_t> columns = first_columns(width);
    columns.resize(node->schema.size(), width);
    return select_columns(make_top_n(std::move(top), input), columns);
  }
  return node;
}

}  // namespace frun
