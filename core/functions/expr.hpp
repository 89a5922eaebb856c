#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/data/value.hpp"
#include "core/sql/source_text.hpp"

namespace frun {

class Kernel;
struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

enum class ExprKind : uint8_t {
  Column,    ///< Input column number `column`.
  Constant,  ///< `value`.
  Call,      ///< Function or operator `name` over `args`; a cast is the call "cast" or "safe_cast".
  And,       ///< Two or more `args`. A FALSE one decides, even where another fails.
  Or,        ///< Two or more `args`. A TRUE one decides, even where another fails.
  Case,      ///< Pairs of condition and result, then the ELSE result. Evaluated lazily.
  Coalesce,  ///< Evaluated lazily.
};

/// A typed, immutable, deterministic scalar expression over the columns of one batch.
/// Made only by the functions below.
struct Expr {
  ExprKind kind = ExprKind::Constant;
  DataType type;
  bool nullable = true;
  /// Whether this or any argument can fault on some row.
  bool can_fail = false;
  std::vector<ExprPtr> args;
  size_t column = 0;
  Value value;
  std::string name;
  std::shared_ptr<const Kernel> kernel;
  /// Where the user wrote it, for messages.
  Span span;
};

// These check types, insert implicit casts, and fold constants unless that would fault. They
// throw DiagnosticError at `span`.

ExprPtr make_column(size_t column, const DataType& type, bool nullable, Span span = {});
ExprPtr make_constant(const DataType& type, Value value, Span span = {});
/// Returns `arg` if it has the type already. A safe cast gives NULL instead of a fault.
ExprPtr make_cast(ExprPtr arg, const DataType& type, Span span = {}, bool safe = false);

/// Calls a registered function by its lower-case name. Operators are named:
///
///     + - * / % || (and "-" with one argument)      = <> < <= > >=
///     not  is_null  is_true  is_false  is_not_distinct_from
///     in(x, item...)  like(x, pattern [, escape])  ilike(...)  rlike(x, pattern)
///
/// Special syntax becomes a plain call, with each keyword as a lower-case VARCHAR constant in
/// the place where it was written: extract('year', t), floor(t, 'hour'), date_trunc(d, 'month'),
/// timestampadd('day', n, t), timestampdiff('day', a, b), trim('both', chars, s),
/// substring(s, from [, for]), position(needle, s), overlay(s, t, from [, for]).
/// "coalesce", "nullif", "if" and the like are calls too.
ExprPtr make_call(std::string_view name, std::vector<ExprPtr> args, Span span = {});

/// Nested operands of the same kind are flattened. With no operands, TRUE and FALSE.
ExprPtr make_and(std::vector<ExprPtr> args, Span span = {});
ExprPtr make_or(std::vector<ExprPtr> args, Span span = {});
ExprPtr make_case(std::vector<ExprPtr> args, Span span = {});

/// The type to which both convert implicitly, as for UNION, CASE and comparisons.
std::optional<DataType> common_type(const DataType& a, const DataType& b);

/// `expr` with each column replaced by an expression of the same type. Nullability and
/// `can_fail` are derived again, and constants folded.
ExprPtr substitute(const ExprPtr& expr, const std::function<ExprPtr(const Expr& column)>& replace);
/// Calls `visit` with the number of each column that `expr` reads, perhaps repeatedly.
void for_each_column(const Expr& expr, const std::function<void(size_t)>& visit);

/// Structural equality, ignoring spans and nullability.
bool same_expr(const Expr& a, const Expr& b);
/// As SQL, with columns named by `input`.
std::string expr_to_string(const Expr& expr, const Schema& input);

}  // namespace frun
