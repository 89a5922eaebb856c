#include "core/plan/rewrite/conjuncts.hpp"

#include <algorithm>
#include <map>

#include "core/plan/rewrite/expressions.hpp"

namespace frun {
namespace {

bool always_holds(const Expr& conjunct) {
  return conjunct.kind == ExprKind::Constant && conjunct.value == Value(true);
}

/// Appends (a AND b) OR (a AND c) as a, then b OR c.
void append_factored(const ExprPtr& disjunction, std::vector<ExprPtr>& out) {
  std::vector<ExprList> branches(disjunction->args.size());
  for (size_t i = 0; i < branches.size(); ++i) {
    for (const ExprPtr& part : split_conjuncts({disjunction->args[i]})) branches[i].add(part);
  }
  ExprList common;
  for (const ExprPtr& part : branches[0].exprs()) {
    const auto has_part = [&](const ExprList& branch) { return branch.contains(*part); };
    if (std::ranges::all_of(branches, has_part)) common.add(part);
  }
  if (common.exprs().empty()) {
    out.push_back(disjunction);
    return;
  }
  out.insert(out.end(), common.exprs().begin(), common.exprs().end());
  std::vector<ExprPtr> remainders;
  for (const ExprList& branch : branches) {
    std::vector<ExprPtr> parts = branch.exprs();
    std::erase_if(parts, [&](const ExprPtr& part) { return common.contains(*part); });
    if (parts.empty()) return;
    remainders.push_back(make_and(std::move(parts), disjunction->span));
  }
  out.push_back(make_or(std::move(remainders), disjunction->span));
}

void append_split(const ExprPtr& conjunct, std::vector<ExprPtr>& out) {
  if (conjunct->kind == ExprKind::And) {
    for (const ExprPtr& part : conjunct->args) append_split(part, out);
  } else if (conjunct->kind == ExprKind::Or) {
    append_factored(conjunct, out);
  } else if (is_call(*conjunct, "not") && is_call(*conjunct->args[0], "not")) {
    append_split(conjunct->args[0]->args[0], out);
  } else if (!always_holds(*conjunct)) {
    out.push_back(conjunct);
  }
}

/// The column of a conjunct that compares one with constants.
std::optional<size_t> compared_column(const Expr& conjunct) {
  if (conjunct.can_fail || !(is_comparison(conjunct) || is_call(conjunct, "in"))) return {};
  const std::vector<size_t> columns = columns_read(conjunct);
  if (columns.size() != 1 || expr_size(conjunct) > 2) return {};
  return columns[0];
}

/// Groups of columns that the conjuncts make equal. The columns of a group have one type.
class EqualColumns {
 public:
  explicit EqualColumns(const std::vector<ExprPtr>& conjuncts) {
    for (const ExprPtr& conjunct : conjuncts) {
      if (!is_call(*conjunct, "=")) continue;
      const ExprPtr& a = conjunct->args[0];
      const ExprPtr& b = conjunct->args[1];
      if (a->kind != ExprKind::Column || b->kind != ExprKind::Column) continue;
      members_.try_emplace(a->column, Member{a, a->column});
      members_.try_emplace(b->column, Member{b, b->column});
      members_.at(group_of(b->column)).parent = group_of(a->column);
    }
  }

  bool contains(size_t column) const { return members_.contains(column); }

  /// One of the group's columns, which stands for it.
  size_t group_of(size_t column) {
    while (members_.at(column).parent != column) {
      size_t& parent = members_.at(column).parent;
      column = parent = members_.at(parent).parent;
    }
    return column;
  }

  std::vector<ExprPtr> columns() const {
    std::vector<ExprPtr> columns;
    columns.reserve(members_.size());
    for (const auto& [number, member] : members_) columns.push_back(member.column);
    return columns;
  }

 private:
  struct Member {
    ExprPtr column;
    size_t parent;
  };

  std::map<size_t, Member> members_;
};

/// Looks through a cast that only widens an integer, which leaves its value as it is stored.
ExprPtr without_widening(const ExprPtr& expr) {
  if (!is_call(*expr, "cast")) return expr;
  const ExprPtr& arg = expr->args[0];
  const DataType& from = arg->type;
  const DataType& to = expr->type;
  const bool widens = from.is_integer() && to.is_integer() && from.id <= to.id &&
                      from.is_unsigned() == to.is_unsigned() && from.physical() == to.physical();
  return widens ? arg : expr;
}

}  // namespace

std::vector<ExprPtr> split_conjuncts(const std::vector<ExprPtr>& conjuncts) {
  std::vector<ExprPtr> parts;
  for (const ExprPtr& conjunct : conjuncts) append_split(conjunct, parts);
  return parts;
}

std::vector<ExprPtr> arrange_conjuncts(const std::vector<ExprPtr>& conjuncts) {
  ExprList different;
  for (const ExprPtr& conjunct : conjuncts) {
    if (!always_holds(*conjunct)) different.add(conjunct);
  }
  std::vector<ExprPtr> arranged = different.exprs();
  std::ranges::stable_sort(arranged, {}, [](const ExprPtr& expr) { return expr_cost(*expr); });
  return arranged;
}

bool never_holds(const Expr& conjunct) {
  return conjunct.kind == ExprKind::Constant && !always_holds(conjunct);
}

std::vector<ExprPtr> implied_comparisons(const std::vector<ExprPtr>& conjuncts) {
  // Each is repeated for every column of its group.
  constexpr size_t kMaxComparisonsOfGroup = 4;
  EqualColumns equal(conjuncts);
  std::map<size_t, std::vector<ExprPtr>> comparisons;
  for (const ExprPtr& conjunct : conjuncts) {
    const auto column = compared_column(*conjunct);
    if (!column || !equal.contains(*column)) continue;
    std::vector<ExprPtr>& of_group = comparisons[equal.group_of(*column)];
    if (of_group.size() < kMaxComparisonsOfGroup) of_group.push_back(conjunct);
  }
  std::vector<ExprPtr> implied;
  for (const ExprPtr& column : equal.columns()) {
    for (const ExprPtr& comparison : comparisons[equal.group_of(column->column)]) {
      if (compared_column(*comparison) == column->column) continue;
      implied.push_back(substitute(comparison, [&](const Expr&) { return column; }));
    }
  }
  return implied;
}

ExprPtr implied_disjunction(const Expr& conjunct, const std::function<bool(size_t)>& available) {
  if (conjunct.kind != ExprKind::Or) return nullptr;
  std::vector<ExprPtr> branches;
  for (const ExprPtr& branch : conjunct.args) {
    std::vector<ExprPtr> parts = split_conjuncts({branch});
    std::erase_if(parts, [&](const ExprPtr& part) {
      return part->can_fail || !std::ranges::all_of(columns_read(*part), available);
    });
    if (parts.empty()) return nullptr;
    branches.push_back(make_and(std::move(parts), branch->span));
  }
  return make_or(std::move(branches), conjunct.span);
}

std::vector<std::vector<size_t>> equal_columns(const std::vector<ExprPtr>& conjuncts) {
  EqualColumns equal(conjuncts);
  std::map<size_t, std::vector<size_t>> members;
  for (const ExprPtr& column : equal.columns()) {
    members[equal.group_of(column->column)].push_back(column->column);
  }
  std::vector<std::vector<size_t>> groups;
  groups.reserve(members.size());
  for (auto& [first, group] : members) groups.push_back(std::move(group));
  return groups;
}

std::optional<size_t> join_side(const Expr& expr, size_t left_width) {
  bool reads[2] = {false, false};
  for_each_column(expr, [&](size_t column) { reads[column < left_width ? 0 : 1] = true; });
  if (reads[0] == reads[1]) return std::nullopt;
  return reads[0] ? 0 : 1;
}

std::optional<Equality> as_equality(const Expr& conjunct) {
  const bool nulls_match = is_call(conjunct, "is_not_distinct_from");
  if (!nulls_match && !is_call(conjunct, "=")) return std::nullopt;
  const ExprPtr& a = conjunct.args[0];
  const ExprPtr& b = conjunct.args[1];
  if (!nulls_match && is_call(*a, "decimal_compare") && b->value == Value(int64_t{0})) {
    // No one type holds both numbers. But one that the finer type can't hold equals none of it.
    const DataType type = *common_type(a->args[0]->type, a->args[1]->type);
    return Equality{
        {make_cast(a->args[0], type, a->span, true), make_cast(a->args[1], type, a->span, true)}};
  }
  return Equality{{without_widening(a), without_widening(b)},
                  nulls_match && a->nullable && b->nullable};
}

}  // namespace frun
