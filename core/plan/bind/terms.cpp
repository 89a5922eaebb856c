#include "core/plan/bind/terms.hpp"

#include <algorithm>
#include <set>

#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/limits.hpp"

namespace frun::binder {

ExprPtr Terms::add(Term term) {
  for (const ExprPtr& operand : term.operands) {
    if (!reads_lambda_parameter(*operand)) continue;
    refuse(term.span, "a lambda's parameter in a subquery, an aggregate or a window function");
  }
  const auto same_operand = [](const ExprPtr& a, const ExprPtr& b) { return same_expr(*a, *b); };
  const auto same = [&](const Term& other) {
    return std::ranges::equal(term.operands, other.operands, same_operand) &&
           term.type == other.type && term.form == other.form;
  };
  const size_t index = std::ranges::find_if(terms_, same) - terms_.begin();
  ExprPtr column = make_column(input_width_ + index, term.type, true, term.span);
  if (index == terms_.size()) {
    Limits::check_width(terms_.size(), term.span);
    terms_.push_back(std::move(term));
  }
  return column;
}

const Term* Terms::find(size_t column) const {
  const bool is_term = column >= input_width_ && column - input_width_ < terms_.size();
  return is_term ? &terms_[column - input_width_] : nullptr;
}

const Term* Terms::find(const Expr& expr) const {
  return expr.kind == ExprKind::Column ? find(expr.column) : nullptr;
}

std::vector<size_t> Terms::group_values() const {
  std::vector<size_t> columns;
  for (size_t i = 0; i < terms_.size(); ++i) {
    if (terms_[i].is<AggregateTerm, GroupingTerm>()) columns.push_back(input_width_ + i);
  }
  return columns;
}

Terms::Reach Terms::reach(const std::vector<ExprPtr>& exprs) const {
  std::set<size_t> seen;
  for (std::vector<ExprPtr> open = exprs; !open.empty();) {
    const ExprPtr expr = std::move(open.back());
    open.pop_back();
    for_each_column(*expr, [&](size_t column) {
      const Term* term = seen.insert(column).second ? find(column) : nullptr;
      if (term) open.insert(open.end(), term->operands.begin(), term->operands.end());
    });
  }
  Reach reach;
  for (const size_t column : seen) {
    if (column < input_width_) reach.columns.push_back(column);
    if (find(column)) reach.terms.push_back(column);
  }
  return reach;
}

}  // namespace frun::binder
