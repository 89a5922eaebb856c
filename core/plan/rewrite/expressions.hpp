#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "core/functions/expr.hpp"

// What the passes ask of expressions, and do to them.

namespace frun {

/// A column or a constant, which costs nothing to repeat.
inline bool is_trivial(const Expr& expr) {
  return expr.kind == ExprKind::Column || expr.kind == ExprKind::Constant;
}

inline bool is_call(const Expr& expr, std::string_view name) {
  return expr.kind == ExprKind::Call && expr.name == name;
}

/// One of = <> < <= > >=.
bool is_comparison(const Expr& expr);

/// The columns that `expr` reads, in ascending order.
std::vector<size_t> columns_read(const Expr& expr);

ExprPtr make_not(ExprPtr condition, const Span& span = {});
ExprPtr make_is_null(ExprPtr value);
ExprPtr make_is_not_null(ExprPtr value);
/// `value` where `condition` is TRUE. Elsewhere it is not computed, and the result is NULL.
ExprPtr only_if(ExprPtr condition, const ExprPtr& value);

/// Whether `copy` holds the value of `original`, NULL included. It is `=` where that says the same.
ExprPtr make_same_value(ExprPtr original, ExprPtr copy);

/// The number of operations in `expr`.
size_t expr_size(const Expr& expr);

/// Roughly the work for each row, where an arithmetic operation is 1.
size_t expr_cost(const Expr& expr);

/// Passes build no expression of a greater size, so that chained views can't make one huge.
inline constexpr size_t kMaxInlinedSize = 64;

/// `expr` reading column `renumber(c)` of `schema` in the place of each column c.
ExprPtr renumber_columns(const ExprPtr& expr, const Schema& schema,
                         const std::function<size_t(size_t)>& renumber);

/// `exprs` with the nullability that `schema` gives their columns.
std::vector<ExprPtr> rebind(std::vector<ExprPtr> exprs, const Schema& schema);

/// `expr` with each column c replaced by `definitions[c]`.
ExprPtr inline_columns(const ExprPtr& expr, const std::vector<ExprPtr>& definitions);

/// Equal for expressions that are `same_expr`.
size_t expr_hash(const Expr& expr);

inline size_t combine_hashes(size_t a, size_t b) {
  return (a ^ b) * 0x9e3779b97f4a7c15 + (a >> 29);
}

/// Different expressions, numbered in the order in which they were first added.
class ExprList {
 public:
  /// The number of the equal expression, which is `expr` itself if there was none.
  size_t add(const ExprPtr& expr);
  bool contains(const Expr& expr) const { return numbers_.contains(&expr); }
  const std::vector<ExprPtr>& exprs() const { return exprs_; }

 private:
  struct Structure {
    size_t operator()(const Expr* expr) const { return expr_hash(*expr); }
    bool operator()(const Expr* a, const Expr* b) const { return same_expr(*a, *b); }
  };

  std::vector<ExprPtr> exprs_;
  std::unordered_map<const Expr*, size_t, Structure, Structure> numbers_;
};

}  // namespace frun
