#pragma once

#include <string_view>
#include <unordered_map>

#include "core/plan/bind/catalog.hpp"
#include "core/plan/bind/comparisons.hpp"
#include "core/plan/bind/scope.hpp"
#include "core/plan/bind/terms.hpp"

namespace frun::binder {

/// The names that a select list has given so far, and what they stand for.
class Aliases {
 public:
  /// `expr` is null for a faulty item.
  void add(const std::string& name, ExprPtr expr) { exprs_[name].push_back(std::move(expr)); }
  bool contains(const ast::Name& name) const { return exprs_.contains(name.text); }
  /// Throws if it stands for two different things.
  ExprPtr get(const ast::Name& name) const;
  std::vector<std::string> names() const;

 private:
  std::unordered_map<std::string, std::vector<ExprPtr>> exprs_;
};

/// What a clause may hold. Each includes those before it.
enum class Allows : uint8_t { Scalars, Subqueries, Aggregates, Windows };

/// Where a bare name is looked for among the aliases: before the query's own columns, after them,
/// or even after those of the enclosing queries.
enum class AliasRank : uint8_t { First, AfterColumns, Last };

/// Where an expression stands, which decides what it may hold and what a bare name in it means.
struct Clause {
  /// For messages, such as "WHERE".
  std::string_view name;
  Allows allows = Allows::Scalars;
  const Aliases* aliases = nullptr;
  AliasRank alias_rank = AliasRank::AfterColumns;
  /// Those of the WINDOW clause.
  std::span<const ast::NamedWindow> windows;
  /// A condition that every aggregate is filtered by, as in PIVOT.
  ExprPtr filter;
  /// Those that it cannot use, for a hint.
  const Aliases* later_aliases = nullptr;

  Clause at_most(Allows most) const;
};

/// Binds expressions over the rows of one input. What they hold beyond `Allows::Scalars` becomes a
/// term; see terms.hpp. Its parts are in expressions.cpp, calls.cpp, subqueries.cpp and
/// windows.cpp.
class ExprBinder {
 public:
  /// Keeps references to all three.
  ExprBinder(const Context& context, const Scope& scope, const Schema& input)
      : context_(context), scope_(scope), input_(input), terms_(input.size()) {}
  ExprBinder(const ExprBinder&) = delete;
  ExprBinder& operator=(const ExprBinder&) = delete;
  virtual ~ExprBinder() = default;

  ExprPtr bind(const ast::Expr& expr, const Clause& clause);
  std::vector<ExprPtr> bind_all(const ast::Exprs& exprs, const Clause& clause);
  /// Throws unless it is BOOLEAN.
  ExprPtr bind_condition(const ast::Expr& expr, const Clause& clause);
  std::vector<ExprPtr> bind_conjuncts(const ast::Expr& expr, const Clause& clause);
  Comparand bind_comparand(const ast::Expr& expr, const Clause& clause);
  virtual ExprPtr bind_column(const Scope::Column& column, const Span& span);

  /// Whether this or an enclosing query has what a name, or a name with a qualifier, starts with.
  bool knows(const ast::Expr& reference, const Clause& clause) const;
  /// The numbers of the enclosing query's values that `exprs` read, if they read nothing else.
  std::vector<size_t> only_outer_values(const std::vector<ExprPtr>& exprs) const;

  const Context& context() const { return context_; }
  const Scope& scope() const { return scope_; }
  const Terms& terms() const { return terms_; }

 protected:
  /// For a second pass over the expressions that `first` has bound, whose subqueries it reuses.
  /// The results read a node of `width` columns, in which `bind_column` must find the scope's.
  ExprBinder(const ExprBinder& first, size_t width);

  virtual ExprPtr bind_node(const ast::Expr& expr, const Clause& clause);
  ExprPtr add_term(Term term) { return terms_.add(std::move(term)); }

 private:
  using Subplans = std::unordered_map<const ast::Subquery*, std::shared_ptr<const Subplan>>;

  /// An aggregate's function and operands, of which the filter is the last.
  struct AggregateParts {
    AggregateTerm form;
    std::vector<ExprPtr> operands;
  };

  ExprPtr bind_form(const ast::Literal& literal, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::TypedLiteral& literal, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::Name& name, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::Member& member, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::Operation& operation, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::Call& call, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::Cast& cast, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::TimeDifference& form, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::Case& choice, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::Quantified& list, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::Subquery& subquery, const ast::Expr& expr, const Clause& clause);
  ExprPtr bind_form(const ast::Constructor& list, const ast::Expr& expr, const Clause& clause);

  ExprPtr bind_interval(const ast::TypedLiteral& literal, const Span& span, const Clause& clause);
  ExprPtr bind_alias(const ast::Name& name, const Clause& clause) const;
  ExprPtr bind_outer(const ast::Expr& reference);
  ExprPtr find_lambda_parameter(const ast::Name& name) const;
  bool has_value(const ast::Name& name, const Clause& clause) const;
  Comparand bind_row(const ast::Exprs& items, const Clause& clause);

  ExprPtr bind_scalar_call(const ast::Call& call, const Span& span, const Clause& clause);
  ExprPtr bind_lambda_call(const ast::Call& call, const Span& span, const Clause& clause);
  ExprPtr bind_parameter(const ast::Call& call, const Span& span) const;
  ExprPtr bind_group_value(const ast::Call& call, const ast::Expr& expr, const Clause& clause);
  AggregateParts bind_aggregate(const ast::Call& call, const Span& span, const Clause& clause);
  ExprPtr bind_window_call(ast::Call call, const Span& span, const Clause& clause);

  const Context& context_;
  const Scope& scope_;
  const Schema& input_;
  Terms terms_;
  std::shared_ptr<Subplans> subplans_ = std::make_shared<Subplans>();
  /// Those of the lambdas around the expression that is being bound, the innermost last.
  std::vector<std::pair<std::string, ExprPtr>> lambda_parameters_;
};

/// Binds an expression that can name no column.
ExprPtr bind_constant(const Context& context, const ast::Expr& expr, std::string_view clause);

/// The position of an expression equal to `expr`, which is appended if there is none.
size_t intern(std::vector<ExprPtr>& exprs, const ExprPtr& expr);

/// Built-in functions match in any case, even in quotes.
std::string function_name(const ast::Call& call);

/// Null unless `expr` is a literal of that kind.
const ast::Literal* literal_of(const ast::Expr& expr, ast::Literal::Kind kind);

/// The items of `(a, b)`, and else just `expr`.
ast::Exprs items_of(const ast::Expr& expr);

/// `item` as it sorts by `column`. NULL is lower than every value, unless it says otherwise.
SortKey sort_key(const ast::OrderItem& item, size_t column);

}  // namespace frun::binder
