#include "core/plan/bind/rows.hpp"

#include <algorithm>

#include "core/plan/bind/correlation.hpp"
#include "core/plan/bind/subquery_faults.hpp"
#include "core/plan/bind/subquery_join.hpp"
#include "core/plan/build.hpp"
#include "core/plan/rewrite/expressions.hpp"

namespace frun::binder {
namespace {

/// The calls over one window, and the term of each.
struct SharedWindow {
  WindowNode node;
  std::vector<size_t> terms;
};

/// `form` reading `columns[i]` in the place of operand number i.
WindowTerm over_columns(WindowTerm form, const std::vector<size_t>& columns) {
  form.window.partition = sorted_set(pick(columns, form.window.partition));
  for (SortKey& key : form.window.order) key.column = columns[key.column];
  form.call.args = pick(columns, form.call.args);
  if (form.call.filter) form.call.filter = columns[*form.call.filter];
  return form;
}

/// Whether the conjunct may be what joins two tables.
bool equates_columns(const Expr& conjunct) {
  return is_call(conjunct, "=") && std::ranges::none_of(conjunct.args, [](const ExprPtr& side) {
           return side->kind == ExprKind::Constant;
         });
}

bool share_a_column(const Expr& a, const Expr& b) {
  const std::vector<size_t> columns = columns_read(a);
  return std::ranges::find_first_of(columns, columns_read(b)) != columns.end();
}

}  // namespace

void Rows::add_windows(const std::vector<ExprPtr>& exprs) {
  if (terms_.empty()) return;
  std::vector<size_t> calls = terms_.reach(exprs).terms;
  std::erase_if(calls, [&](size_t column) { return !terms_.find(column)->is<WindowTerm>(); });
  std::vector<ExprPtr> operands;
  for (const size_t column : calls) {
    std::ranges::copy(terms_.find(column)->operands, std::back_inserter(operands));
  }
  operands = compute(operands);
  const std::vector<size_t> columns = ensure_columns(node_, operands);

  std::vector<SharedWindow> windows;
  auto next = columns.begin();
  for (const size_t column : calls) {
    const Term& term = *terms_.find(column);
    const std::vector<size_t> own(next, next + std::ssize(term.operands));
    next += std::ssize(own);
    WindowTerm form = over_columns(std::get<WindowTerm>(term.form), own);
    auto shared = std::ranges::find_if(
        windows, [&](const SharedWindow& other) { return other.node.window == form.window; });
    if (shared == windows.end()) {
      count_join(term.span);
      shared = windows.insert(shared, {{form.window}});
    }
    shared->node.calls.push_back(std::move(form.call));
    shared->terms.push_back(column);
  }
  for (SharedWindow& window : windows) {
    size_t result = node_->schema.size();
    node_ = make_window(std::move(window.node), node_);
    for (const size_t term : window.terms) computed_[term] = {column_of(node_->schema, result++)};
  }
}

std::vector<ExprPtr> Rows::compute(const std::vector<ExprPtr>& exprs) {
  if (terms_.empty()) return exprs;
  std::vector<ExprPtr> results;
  results.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) {
    add_terms(*expr);
    results.push_back(without_terms(expr));
    context_.limits.check(results.back(), expr->span);
  }
  return results;
}

NodePtr Rows::project(const std::vector<ExprPtr>& exprs, const std::vector<std::string>& names) {
  std::vector<ExprPtr> computed = compute(exprs);
  return make_project(node_, std::move(computed), names);
}

// Subqueries come last, to be run for as few rows as possible. But a conjunct that can fault stays
// behind the subqueries that are written before it, as they may be its guard.
void Rows::filter(const std::vector<ExprPtr>& conjuncts) {
  std::vector<ExprPtr> plain;
  std::vector<ExprPtr> joinless;
  std::vector<ExprPtr> last;
  // An equality goes before the subqueries even if it can fail, and takes along what may guard it.
  std::vector<ExprPtr> failing_keys = conjuncts;
  std::erase_if(failing_keys, [&](const ExprPtr& conjunct) {
    return !conjunct->can_fail || !equates_columns(*conjunct) || terms_.has<SubqueryTerm>(conjunct);
  });
  const auto goes_with_key = [&](const Expr& conjunct) {
    return equates_columns(conjunct) || std::ranges::any_of(failing_keys, [&](const ExprPtr& key) {
             return share_a_column(conjunct, *key);
           });
  };
  for (const ExprPtr& conjunct : conjuncts) {
    if (terms_.has<SubqueryTerm>(conjunct) ||
        (conjunct->can_fail && !last.empty() && !goes_with_key(*conjunct))) {
      last.push_back(conjunct);
    } else {
      const bool waits = terms_.has_any(conjunct) || (conjunct->can_fail && !joinless.empty());
      (waits ? joinless : plain).push_back(conjunct);
    }
  }
  if (!plain.empty()) node_ = make_filter(node_, std::move(plain));
  joinless = compute(joinless);
  if (!joinless.empty()) node_ = make_filter(node_, std::move(joinless));
  for (const ExprPtr& conjunct : last) filter_by_terms(conjunct);
}

void Rows::filter_by_terms(const ExprPtr& conjunct) {
  const Term* term = terms_.find(*conjunct);
  if (term && term->is<SubqueryTerm>() && !computed_.contains(conjunct->column)) {
    const std::vector<ExprPtr> operands = compute(term->operands);
    count_join(term->span);
    filter_by_subquery(node_, *term, operands);
    context_.limits.check(node_, term->span);
  } else {
    std::vector<ExprPtr> condition = compute({conjunct});
    node_ = make_filter(node_, std::move(condition));
  }
}

void Rows::add_terms(const Expr& expr) {
  if (const Term* term = terms_.find(expr)) return add_term(expr.column, *term);
  if (expr.args.empty()) return;
  const Limits::Level level(context_.limits, expr.span);
  for (size_t arg = 0; arg < expr.args.size(); ++arg) {
    path_.push_back({&expr, arg});
    add_terms(*expr.args[arg]);
    path_.pop_back();
  }
}

void Rows::add_term(size_t column, const Term& term) {
  const auto known = computed_.find(column);
  if (known != computed_.end() && !known->second.partial) return;
  const Limits::Level level(context_.limits, term.span);
  if (const auto* outer = std::get_if<OuterTerm>(&term.form)) {
    count_join(term.span);
    node_ = make_join(JoinKind::Inner, node_, context_.outer->read(outer->index), {});
    computed_[column] = {column_of(node_->schema, node_->schema.size() - 1, term.span)};
  } else {
    add_subquery(column, term);
  }
  context_.limits.check(node_, term.span);
}

void Rows::add_subquery(size_t column, Term term) {
  const std::vector<ExprPtr> operands = compute(term.operands);
  count_join(term.span);
  auto& form = std::get<SubqueryTerm>(term.form);
  const auto is_partial = [&](size_t other) {
    const auto found = computed_.find(other);
    return found != computed_.end() && found->second.partial;
  };
  const bool is_per_row = std::ranges::any_of(operands, &Expr::can_fail) ||
                          can_fail_for_row(*form.plan) ||
                          std::ranges::any_of(terms_.reach(term.operands).terms, is_partial);
  // Waiting for a recursion's rows would draw the subquery into its loop.
  const bool waits = is_in_branch() && !node_->properties.in_loop && can_fail_unasked(form);
  const std::vector<ExprPtr> conditions = is_per_row || waits ? guards() : std::vector<ExprPtr>();
  Computed& computed = computed_[column];
  if (conditions.empty()) {
    computed = {join_subquery(node_, term, operands)};
    return;
  }
  const ExprPtr guard = make_and(conditions);
  context_.limits.check(guard, term.span);
  if (waits) form = held_until_asked(form, make_filter(node_, {guard}));
  const ExprPtr value = is_per_row ? join_subquery_if(guard, node_, term, operands)
                                   : join_subquery(node_, term, operands);
  computed = {computed.value ? make_case({guard, value, computed.value}, term.span) : value, true};
  context_.limits.check(computed.value, term.span);
}

void Rows::count_join(const Span& span) { Limits::check_subqueries(++joins_, span); }

ExprPtr Rows::without_terms(const ExprPtr& expr) const {
  return substitute(expr, [&](const Expr& column) {
    return terms_.find(column) ? computed_.at(column.column).value
                               : column_of(node_->schema, column.column, column.span);
  });
}

bool Rows::is_in_branch() const {
  return std::ranges::any_of(path_, [](const Step& step) {
    return step.arg > 0 &&
           (step.parent->kind == ExprKind::Case || step.parent->kind == ExprKind::Coalesce);
  });
}

std::vector<ExprPtr> Rows::guards() const {
  std::vector<ExprPtr> conditions;
  for (const auto& [parent, arg] : path_) {
    for (size_t other = 0; other < parent->args.size(); ++other) {
      const ExprPtr& sibling = parent->args[other];
      const auto test = [&](std::string_view name) {
        return make_call(name, {without_terms(sibling)});
      };
      const bool earlier = other < arg;
      if (parent->kind == ExprKind::Case && earlier && other % 2 == 0) {
        conditions.push_back(other + 1 == arg ? test("is_true") : make_not(test("is_true")));
      } else if (parent->kind == ExprKind::Coalesce && earlier) {
        conditions.push_back(test("is_null"));
      } else if (parent->kind == ExprKind::And || parent->kind == ExprKind::Or) {
        if (!earlier && (sibling->can_fail || terms_.has_any(sibling))) continue;
        conditions.push_back(make_not(test(parent->kind == ExprKind::Or ? "is_true" : "is_false")));
      }
    }
  }
  return conditions;
}

}  // namespace frun::binder
