#pragma once

#include <optional>
#include <vector>

#include "core/plan/node.hpp"

// A condition is a list of conjuncts, and holds for the rows on which each is TRUE.

namespace frun {

/// The same condition in as many conjuncts as it has: ANDs are split, TRUE and NOT NOT are
/// dropped, and what all branches of an OR have in common is taken out of it.
std::vector<ExprPtr> split_conjuncts(const std::vector<ExprPtr>& conjuncts);

/// The same condition without repeats, the cheapest conjunct first.
std::vector<ExprPtr> arrange_conjuncts(const std::vector<ExprPtr>& conjuncts);

/// Whether the conjunct is the constant FALSE or NULL.
bool never_holds(const Expr& conjunct);

/// Comparisons with constants that follow from `conjuncts`, as `b > 5` does from `a = b` and
/// `a > 5`. None of them can fail.
std::vector<ExprPtr> implied_comparisons(const std::vector<ExprPtr>& conjuncts);

/// What a disjunction asks of only the columns that are `available`; null if nothing. It can't
/// fail. Of `a`, `(a = 1 AND b = 2) OR (a = 2 AND b = 1)` asks `a = 1 OR a = 2`.
ExprPtr implied_disjunction(const Expr& conjunct, const std::function<bool(size_t)>& available);

/// The groups of columns that the conjuncts make equal.
std::vector<std::vector<size_t>> equal_columns(const std::vector<ExprPtr>& conjuncts);

/// Which input of a join `expr` reads, if it reads exactly one: 0 is the left.
std::optional<size_t> join_side(const Expr& expr, size_t left_width);

/// A conjunct that a hash index can decide: it holds when the operands have the same physical
/// value.
struct Equality {
  ExprPtr operands[2];
  bool nulls_match = false;

  bool can_fail() const { return operands[0]->can_fail || operands[1]->can_fail; }
};

std::optional<Equality> as_equality(const Expr& conjunct);

}  // namespace frun
