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
  /// In a call with a lambda, its body. That reads no input: its columns are the lambda's
  /// parameters, which `column` counts, and then what it captures: all of `args` but the first.
  ExprPtr lambda;
  /// A call that no registry entry binds. Its type and nullability hold for any arguments.
  bool standalone = false;
  /// Where the user wrote it, for messages.
  Span span;
  /// For the call "not_null": what its fault says must not be NULL.
  std::string subject;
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
/// "coalesce", "nullif", "if" and the like are calls too, and so are array(item...),
/// map(key, value, ...), row(item...), "[]"(value, index) and safe_offset(array, index).
///
/// The predicates on periods take the four ends: overlaps(start1, end1, start2, end2), and likewise
/// contains, equals, precedes, succeeds, immediately_precedes and immediately_succeeds. An end may
/// be an interval, and contains(start, end, point) takes a single time.
ExprPtr make_call(std::string_view name, std::vector<ExprPtr> args, Span span = {});

/// A ROW with one name for each item.
ExprPtr make_row(std::vector<ExprPtr> items, const std::vector<std::string>& names, Span span = {});
/// The field `name` of a ROW, or of the object in a VARIANT. NULL if `value` is.
ExprPtr make_field(ExprPtr value, std::string_view name, Span span = {});
/// The field of a ROW at `index`, from 0.
ExprPtr make_field_at(ExprPtr row, size_t index, Span span = {});

/// Stand-ins for the `count` parameters of the lambda in `name(subject, lambda)`. Build its body of
/// them, of columns, and of the parameters of enclosing lambdas, and then call `make_lambda_call`.
/// Refuses a function that takes no such lambda.
std::vector<ExprPtr> make_lambda_parameters(std::string_view name, const ExprPtr& subject,
                                            size_t count, const Span& span = {});
/// The result is an ordinary call, whose further arguments are what `body` captures.
ExprPtr make_lambda_call(std::string_view name, ExprPtr subject,
                         std::span<const ExprPtr> parameters, const ExprPtr& body, Span span = {});
/// Whether `expr` has a stand-in, and so must not leave its lambda for an aggregate or a subquery.
bool reads_lambda_parameter(const Expr& expr);

/// Nested operands of the same kind are flattened. With no operands, TRUE and FALSE.
ExprPtr make_and(std::vector<ExprPtr> args, Span span = {});
ExprPtr make_or(std::vector<ExprPtr> args, Span span = {});
ExprPtr make_case(std::vector<ExprPtr> args, const Span& span = {});

/// The type to which both convert implicitly, as for UNION, CASE and comparisons.
std::optional<DataType> common_type(const DataType& a, const DataType& b);

/// `expr` with each column replaced by an expression of the same type. Nullability and
/// `can_fail` are derived again, and constants folded.
ExprPtr substitute(const ExprPtr& expr, const std::function<ExprPtr(const Expr& column)>& replace);
/// The same for each outermost part for which `replace` does not give null.
ExprPtr replace_parts(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);
/// `expr`, which has arguments, bound again over others of the same types.
ExprPtr with_operands(const Expr& expr, std::vector<ExprPtr> args);
/// Calls `visit` with the number of each column that `expr` reads, perhaps repeatedly.
void for_each_column(const Expr& expr, const std::function<void(size_t)>& visit);

/// Structural equality, ignoring spans and nullability.
bool same_expr(const Expr& a, const Expr& b);
/// As SQL, with columns named by `input`.
std::string expr_to_string(const Expr& expr, const Schema& input);

}  // namespace frun
